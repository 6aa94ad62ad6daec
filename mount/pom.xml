<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>coffer</groupId>
    <artifactId>coffer</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>coffer-mount</artifactId>
  <description>The vault process, its control socket and the client of both</description>

  <dependencies>
    <dependency>
      <groupId>coffer</groupId>
      <artifactId>coffer-cryptofs</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
