# The specification that docs/sequences.md plans from.
openapi: 3.0.3
info: { title: Shop, version: "1" }
paths:
  /joinClub:
    post:
      operationId: joinClub
      parameters:
        - { name: email, in: query, required: true, schema: { type: string, format: email } }
      responses:
        "200":
          description: The member's store, and a welcome coupon
          content:
            application/json:
              schema:
                type: object
                properties: { store: { type: string }, coupon: { type: string } }
  /openCart:
    post:
      operationId: openCart
      parameters:
        - { name: store, in: query, required: true, schema: { type: string } }
      responses:
        "200":
          description: An empty cart
          content:
            application/json:
              schema:
                type: object
                properties: { cart: { type: string } }
  /checkout:
    post:
      operationId: checkout
      parameters:
        - { name: user, in: query, required: true, schema: { type: string } }
        - { name: cart, in: query, required: true, schema: { type: string } }
        - { name: coupon, in: query, required: true, schema: { type: string } }
        - { name: note, in: query, required: true, schema: { type: string } }
      responses:
        "200":
          description: The order is placed
