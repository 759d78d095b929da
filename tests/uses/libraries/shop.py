"""A client that reads through each library, and each way of naming a key, that the tracer knows."""

import dataclasses
from typing import Optional

import aiohttp
import httpx
import pydantic
import requests

URL = "http://shop.test/order"


class Buyer(pydantic.BaseModel):
    city: str  # => city checked
    zip_code: Optional[str] = pydantic.Field(None, alias="zip")  # => zip never-present


class Order(pydantic.BaseModel):
    total: int  # => total unchecked
    buyer: Buyer  # => buyer checked


@dataclasses.dataclass
class Receipt:
    total: int  # => total checked
    buyer: dict  # => buyer unchecked


class Resource:
    FIELDS = {
        "total": int,  # => total unchecked
    }

    def __init__(self, body):
        for key in body:
            if key in self.FIELDS and type(body) is dict:
                setattr(self, key, body[key])


def field(body, key):
    return body.get(key)


def with_httpx():
    response = httpx.get(URL)
    response.raise_for_status()  # => status unchecked
    wait = response.headers.get("Retry-After")  # => retry-after checked
    return Order.model_validate_json(response.content), wait


async def with_aiohttp():
    async with aiohttp.ClientSession() as session, session.get(URL) as response:
        assert response.status == 200  # => status unchecked
        return Receipt(**await response.json()), response.headers["Retry-After"]  # => retry-after unchecked


def with_requests():
    body = requests.get(URL).json()
    copied = dict(body)
    copied["columns"] = [copied["buyer"].get(key) for key in ["ci" + "ty"]]  # => buyer unchecked, city unchecked
    copied["sum"] = body.get("Total") or body["total"]  # => total unchecked
    return Resource(body), field(body, "total"), copied  # => total unchecked
