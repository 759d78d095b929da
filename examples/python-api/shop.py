"""A small API, whose tests httpmut judges."""

from fastapi import FastAPI, HTTPException
from pydantic import BaseModel


class Registration(BaseModel):
    name: str
    email: str


class User(Registration):
    id: int
    is_admin: bool = False


def make_app() -> FastAPI:
    app = FastAPI()
    users: dict[int, User] = {}

    @app.post("/users", status_code=201)
    def register(registration: Registration) -> User:
        user = User(id=len(users) + 1, name=registration.name, email=registration.email)
        users[user.id] = user
        return user

    @app.get("/users/{user_id}")
    def get_user(user_id: int) -> User:
        if user_id not in users:
            raise HTTPException(404, "No such user")
        return users[user_id]

    return app
