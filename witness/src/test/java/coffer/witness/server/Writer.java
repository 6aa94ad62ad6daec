package coffer.witness.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.witness.Crypto;
import coffer.witness.Head;
import coffer.witness.Tokens;
import com.google.gson.JsonObject;
import java.security.KeyPair;

/** A member of a vault, with its key outside any enclave. */
record Writer(String token, KeyPair keys) {
  static Writer of(String vaultName, String witnessKey) {
    return of(vaultName, witnessKey, Crypto.newKeyPair());
  }

  static Writer of(String vaultName, String witnessKey, KeyPair keys) {
    return new Writer(Tokens.toWrite(vaultName.getBytes(UTF_8), witnessKey), keys);
  }

  String readToken() {
    return Tokens.toRead(token);
  }

  String vault() {
    return Tokens.address(readToken());
  }

  String member() {
    return Crypto.encode(keys.getPublic());
  }

  Head.Signed head(long counter, String note) {
    JsonObject state = new JsonObject();
    state.addProperty("note", note);
    return sign(new Head(vault(), member(), counter - 1, counter, state));
  }

  Head.Signed sign(Head head) {
    return head.sign(hash -> Crypto.sign(keys.getPrivate(), Head.message(hash)));
  }
}
