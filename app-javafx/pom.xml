<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>coffer</groupId>
    <artifactId>coffer</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>coffer-app</artifactId>
  <description>The desktop app</description>

  <properties>
    <dbus.version>5.2.2</dbus.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>coffer</groupId>
      <artifactId>coffer-cli</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.openjfx</groupId>
      <artifactId>javafx-controls</artifactId>
      <version>25.0.4</version>
    </dependency>
    <dependency>
      <groupId>io.github.mkpaz</groupId>
      <artifactId>atlantafx-base</artifactId>
      <version>2.1.0</version>
    </dependency>
    <dependency>
      <groupId>com.nulab-inc</groupId>
      <artifactId>zxcvbn</artifactId>
      <version>1.9.0</version>
    </dependency>
    <dependency>
      <groupId>com.github.hypfvieh</groupId>
      <artifactId>dbus-java-core</artifactId>
      <version>${dbus.version}</version>
    </dependency>
    <dependency>
      <groupId>com.github.hypfvieh</groupId>
      <artifactId>dbus-java-transport-native-unixsocket</artifactId>
      <version>${dbus.version}</version>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
