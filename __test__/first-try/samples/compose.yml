# The shop, as it runs in staging
x-defaults: &defaults
  restart: always
  logging:
    driver: json-file

services:
  web:
    <<: *defaults
    image: shop/web:2.4.1 # bumped at each release
    ports:
      - "8080:80"
      - "8443:443"
  worker:
    <<: *defaults
    image: shop/worker:latest
    restart: on-failure
  db:
    image: postgres:16.2
    ports: ["5432:5432"]
