openapi: 3.1.0
info: {title: Pets, version: "1"}
servers: [{url: /v1}]
paths:
  /pets:
    post:
      operationId: createPet
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewPet"}}}
      responses:
        201: &pet
          description: A pet
          content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
        4XX: {description: Refused}
    get:
      operationId: listPets
      parameters:
        - {name: limit, in: query, schema: {type: integer}}
      responses:
        200:
          description: A page of pets
          content:
            application/json:
              schema:
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Pet"}}
  /pets/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      operationId: getPet
      responses:
        200: {<<: *pet, description: The pet}
        404: {description: No such pet}
    delete:
      responses:
        204: {description: Gone}
  /orders:
    post:
      operationId: placeOrder
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [lines]
              properties:
                comment: {type: string}
                lines:
                  type: array
                  items:
                    required: [pet_id, quantity]
                    properties:
                      pet_id: {type: integer}
                      quantity: {type: integer, minimum: 2, maximum: 2}
      responses:
        201:
          description: Placed
          headers:
            Location: {schema: {type: string}}
  /orders/{orderId}:
    get:
      operationId: getOrder
      parameters:
        - {name: orderId, in: path, required: true, schema: {type: string}}
      responses:
        200:
          description: An order
          content:
            application/json:
              schema:
                properties:
                  id: {type: string}
                  total: {type: number}
components:
  schemas:
    NewPet:
      required: [name]
      properties:
        name: {type: string, examples: [Rex]}
        mother: {$ref: "#/components/schemas/NewPet"}
    Pet:
      allOf:
        - $ref: "#/components/schemas/NewPet"
        - properties:
            id: {type: integer, readOnly: true}
            litter: {type: array, items: {$ref: "#/components/schemas/Pet"}}
