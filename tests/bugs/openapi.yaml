openapi: 3.0.3
info: { title: Accounts, version: "1" }
servers: [{ url: "https://api.test" }]
paths:
  /account:
    get:
      responses:
        "200":
          description: The account
          content:
            application/json:
              schema:
                type: object
                required: [owner, tier, serial, limit]
                properties:
                  owner:
                    type: object
                    nullable: true
                    required: [mail]
                    properties: { mail: { type: string } }
                  note: { type: string }
                  tier: { type: string, enum: [free, paid] }
                  serial: { type: integer, format: int64 }
                  limit: { oneOf: [{ type: string }, { type: integer }] }
  /coupon:
    get:
      responses:
        "200":
          description: The coupon
          content:
            application/json:
              schema:
                type: object
                required: [percent]
                properties: { percent: { type: integer } }
        "410":
          description: The coupon is used up
          content:
            application/json:
              schema:
                type: object
                required: [reason]
                properties: { reason: { type: string } }
