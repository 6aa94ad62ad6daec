package coffer.sync.remote;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.sync.remote.RemoteFailure.Cause;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The messages follow rclone's backends and OAuth code. No provider was asked for them. */
class RemoteFailureTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          FULL      | googleapi: Error 403: The storage quota has been exceeded., storageQuotaExceeded
          FULL      | googleapi: Error 403: The file limit has been exceeded., teamDriveFileLimitExceeded
          FULL      | upload failed: path/insufficient_space/..
          FULL      | quotaLimitReached: Insufficient Space Available
          THROTTLED | googleapi: Error 403: User rate limit exceeded., userRateLimitExceeded
          THROTTLED | googleapi: Error 403: Quota exceeded for quota metric Queries, rateLimitExceeded
          THROTTLED | googleapi: Error 403: The download quota has been exceeded., downloadQuotaExceeded
          THROTTLED | upload failed: too_many_write_operations/.
          THROTTLED | activityLimitReached: throttledRequest: The request has been throttled
          SIGN_IN   | couldn't fetch token: invalid_grant: maybe token expired? - try refreshing with
          SIGN_IN   | couldn't fetch token: invalid_client: if you're using your own client id/secret
          SIGN_IN   | couldn't fetch token: (can't decode error info) - try refreshing token with
          SIGN_IN   | token expired and there's no refresh token - manually refresh with
          SIGN_IN   | empty token found - please run "rclone config reconnect drive:"
          SIGN_IN   | expired_access_token/
          SIGN_IN   | InvalidAuthenticationToken: Access token is empty.
          OFFLINE   | couldn't fetch token - maybe it has expired? - refresh with "rclone config reconnect drive:": dial tcp: no such host
          OFFLINE   | serviceNotAvailable: Service is not available
          OFFLINE   | Propfind "https://cloud.example/forbidden-city/": dial tcp: no such host
          FORBIDDEN | Failed to copy: unchunked simple update failed: 403 Forbidden
          FORBIDDEN | accessDenied: The caller doesn't have permission to perform the action.
          OTHER     | invalidRequest: pathIsTooLong: The path is too long
          """)
  void aProvidersWordsTellTheCause(Cause cause, String said) {
    assertThat(Cause.of(said)).isEqualTo(cause);
  }

  @Test
  void aPasswordInAnAddressIsHiddenWhole() {
    assertThat(RemoteName.of(":webdav,url='http://me:one@two@host/dav':vault"))
        .hasToString(":webdav,url='http://***@host/dav':vault");
  }
}
