package coffer.app.window;

import coffer.app.core.Strings;
import coffer.app.ui.Ui;
import coffer.app.vaults.Traffic;
import coffer.app.vaults.VaultModel;
import java.util.List;
import java.util.stream.IntStream;
import javafx.beans.value.ObservableValue;
import javafx.scene.chart.AreaChart;
import javafx.scene.chart.NumberAxis;
import javafx.scene.chart.XYChart;
import javafx.scene.control.Label;
import javafx.scene.layout.VBox;
import javafx.scene.shape.Circle;

/** The last minute of reading and writing. */
final class TrafficChart extends VBox {
  private static final int SECONDS = Traffic.SAMPLES - 1;
  private static final double LOWEST_TOP = 100_000;

  private final XYChart.Series<Number, Number> read = new XYChart.Series<>();
  private final XYChart.Series<Number, Number> written = new XYChart.Series<>();
  private final NumberAxis speed = new NumberAxis(0, LOWEST_TOP, LOWEST_TOP / 2);
  private final Label readNow = legend("read");
  private final Label writtenNow = legend("written");
  private final Label totals = Ui.text("", "note", "small");
  private final VaultModel vault;

  TrafficChart(VaultModel vault, ObservableValue<Boolean> inView) {
    super(4);
    this.vault = vault;
    NumberAxis time = new NumberAxis(-SECONDS, 0, 15);
    time.setTickLabelFormatter(
        Ui.spelling(
            ago ->
                ago.intValue() == 0
                    ? Strings.get("chart.now")
                    : Strings.get("chart.ago", -ago.intValue())));
    speed.setTickLabelFormatter(
        Ui.spelling(rate -> Strings.get("chart.rate", Strings.size(rate.doubleValue()))));
    speed.setPrefWidth(72);
    List.of(time, speed).forEach(axis -> axis.setTickLabelGap(6));
    AreaChart<Number, Number> chart = Ui.grow(new AreaChart<>(time, speed));
    chart.setAnimated(false);
    chart.setCreateSymbols(false);
    chart.setLegendVisible(false);
    chart.setVerticalGridLinesVisible(false);
    chart.setVerticalZeroLineVisible(false);
    chart.setHorizontalZeroLineVisible(false);
    chart.setMinHeight(130);
    chart.setPrefHeight(130);
    chart.setAccessibleText(Strings.get("chart.description"));
    chart.getData().addAll(List.of(read, written));
    for (int second = -SECONDS; second <= 0; second++) {
      read.getData().add(new XYChart.Data<>(second, 0));
      written.getData().add(new XYChart.Data<>(second, 0));
    }
    getChildren()
        .addAll(
            Ui.row(Ui.text(Strings.get("chart.title"), "strong"), Ui.spacer(), readNow, writtenNow),
            chart,
            totals);
    vault.traffic.rates.when(inView).subscribe(this::draw);
  }

  private void draw(List<Traffic.Rate> rates) {
    Traffic.Rate rate = new Traffic.Rate(0, 0);
    double peak = 0;
    for (int i = 0; i < Traffic.SAMPLES; i++) {
      int sample = i - Traffic.SAMPLES + rates.size();
      rate = sample < 0 ? rate : rates.get(sample);
      read.getData().get(i).setYValue(rate.read());
      written.getData().get(i).setYValue(rate.written());
      peak = Math.max(peak, Math.max(rate.read(), rate.written()));
    }
    speed.setUpperBound(roundUp(peak));
    speed.setTickUnit(speed.getUpperBound() / 2);
    readNow.setText(Strings.get("chart.read", Strings.size(rate.read())));
    writtenNow.setText(Strings.get("chart.written", Strings.size(rate.written())));
    vault
        .status()
        .ifPresent(
            now ->
                totals.setText(
                    Strings.get(
                        "chart.totals",
                        Strings.size((double) now.bytesRead()),
                        Strings.size((double) now.bytesWritten()))));
  }

  private static Label legend(String series) {
    return Ui.styled(new Label("", Ui.styled(new Circle(4), series)), "note", "legend");
  }

  /** To a number whose half is round too. */
  private static double roundUp(double peak) {
    double power = Math.pow(10, Math.floor(Math.log10(Math.max(peak, LOWEST_TOP))));
    return power
        * IntStream.of(1, 2, 4, 6).filter(step -> step * power >= peak).findFirst().orElse(10);
  }
}
