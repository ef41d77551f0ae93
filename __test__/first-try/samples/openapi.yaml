openapi: 3.0.3
info:
  title: Shop
  version: "1.10"
  description: >
    Orders and
    customers.
paths:
  /orders:
    get:
      responses:
        200: {description: The orders}
    post:
      responses:
        201: {description: Created}
        400: {description: Refused}
  /orders/{id}:
    parameters:
      - {name: id, in: path, required: true}
    get:
      responses:
        200: {description: The order}
        404: {description: No such order}
    delete:
      deprecated: true
      responses:
        204: {description: Gone}
