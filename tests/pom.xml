<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>coffer</groupId>
    <artifactId>coffer</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>coffer-tests</artifactId>
  <description>Tests of the built product, through its command and real mounts</description>

  <properties>
    <!-- These run on a real disk, and spend much of their time waiting for other processes. -->
    <coffer.testJvm>-XX:TieredStopAtLevel=1 "-Djava.io.tmpdir=${java.io.tmpdir}"</coffer.testJvm>
    <forkCount>4</forkCount>
    <!-- That happens to start the slow ones first. -->
    <surefire.runOrder>reversealphabetical</surefire.runOrder>
  </properties>

  <dependencies>
    <dependency>
      <groupId>coffer</groupId>
      <artifactId>coffer-packaging</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.4.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer</artifactId>
      <version>0.30.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.github.siom79.japicmp</groupId>
      <artifactId>japicmp</artifactId>
      <version>0.25.4</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- These are dear, so a test has to ask to be in the quick form. -->
    <profile>
      <id>quick</id>
      <properties>
        <groups>quick</groups>
      </properties>
    </profile>
  </profiles>
</project>
