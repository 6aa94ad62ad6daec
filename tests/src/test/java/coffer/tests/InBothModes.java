package coffer.tests;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ArgumentsProvider;
import org.junit.jupiter.params.provider.ArgumentsSource;
import org.junit.jupiter.params.support.ParameterDeclarations;

/**
 * Runs a test once for each kind of vault, with the name that {@code --mode} takes, and once more
 * with sealed vaults in the simulated SGX enclave. {@link Device} sees to that by the run's name.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@ArgumentsSource(InBothModes.Modes.class)
@ExtendWith(InBothModes.Modes.class)
@interface InBothModes {
  /** The modes share nearly all code, so the Cryptomator run is for the long form unless set. */
  boolean always() default false;

  final class Modes implements ArgumentsProvider, ExecutionCondition {
    private static final String SECOND = "cryptomator";

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
      return context.getDisplayName().endsWith("] " + SECOND)
              && !Device.LONG
              && !context.getRequiredTestMethod().getAnnotation(InBothModes.class).always()
          ? ConditionEvaluationResult.disabled("needs -Dcoffer.long=true: the sealed run covers it")
          : ConditionEvaluationResult.enabled(null);
    }

    @Override
    public Stream<Arguments> provideArguments(
        ParameterDeclarations parameters, ExtensionContext context) {
      return Stream.of(
          Arguments.of("sealed"),
          Arguments.of(SECOND),
          Arguments.argumentSet(Device.SIMULATED, "sealed"));
    }
  }
}
