<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <modelVersion>4.0.0</modelVersion>
  <artifactId>billing</artifactId>
  <dependencies>
    <dependency><artifactId>ledger</artifactId><version>2.10</version></dependency>
    <dependency><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency>
    <dependency><artifactId>pdf-writer</artifactId><version>3.0.1</version></dependency>
  </dependencies>
</project>
