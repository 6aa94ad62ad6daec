<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>coffer</groupId>
    <artifactId>coffer</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>coffer-cryptolib-sgx</artifactId>
  <description>The sealed mode: cryptolib's interfaces and a batch call, over the enclave</description>

  <dependencies>
    <dependency>
      <groupId>org.cryptomator</groupId>
      <artifactId>cryptolib</artifactId>
    </dependency>
    <!-- For the BIP-39 word list and checksum alone, which need none of its dependencies. -->
    <dependency>
      <groupId>org.bitcoinj</groupId>
      <artifactId>bitcoinj-core</artifactId>
      <version>0.17.1</version>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
