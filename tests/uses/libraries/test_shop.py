import asyncio

import aioresponses
import responses
import respx

import shop

ORDER = {"json": {"total": 25, "buyer": {"city": "Oslo"}}, "headers": {"Retry-After": "30"}}


@respx.mock
def test_httpx():
    respx.get(shop.URL).respond(**ORDER)
    order, wait = shop.with_httpx()
    assert (order.buyer.city, wait) == ("Oslo", "30")


def test_aiohttp():
    with aioresponses.aioresponses() as mock:
        mock.get(shop.URL, payload=ORDER["json"], headers=ORDER["headers"])
        assert asyncio.run(shop.with_aiohttp())[0].total == 25


@responses.activate
def test_requests():
    responses.get(shop.URL, **ORDER)
    resource, _, copied = shop.with_requests()
    assert resource.total > 0
    assert copied["buyer"]["city"]
