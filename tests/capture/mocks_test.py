"""Each test gets the same response from another mock, and checks its status and one of its two numbers."""

import asyncio
import http.server
import json
import threading

import aiohttp
import httpx
import pytest
import requests
import responses
import respx
import vcr
from aioresponses import aioresponses

URL = "https://api.test/thing"
BODY = {"checked": 1, "unchecked": 2}


def check(response):
    response.raise_for_status()
    assert response.json()["checked"] == 1


async def check_aiohttp():
    async with aiohttp.ClientSession(raise_for_status=True) as session, session.get(URL) as response:
        assert (await response.json())["checked"] == 1


@pytest.fixture
def cassette(tmp_path):
    request = {"method": "GET", "uri": URL, "body": None, "headers": {}}
    response = {
        "status": {"code": 200, "message": "OK"},
        "headers": {"Content-Type": ["application/json"]},
        "body": {"string": json.dumps(BODY)},
    }
    path = tmp_path / "cassette.json"
    path.write_text(json.dumps({"version": 1, "interactions": [{"request": request, "response": response}]}))
    with vcr.use_cassette(str(path), serializer="json", record_mode="none"):
        yield


@responses.activate
def test_responses():
    responses.get(URL, json=BODY, auto_calculate_content_length=True)
    response = requests.get(URL)
    check(response)
    assert int(response.headers["Content-Length"]) == len(response.content)


def test_requests_mock(requests_mock):
    requests_mock.get(URL, json=BODY)
    response = requests.get(URL, stream=True)
    response.raise_for_status()
    assert json.loads(next(response.iter_lines(chunk_size=7)))["checked"] == 1


@respx.mock
def test_respx():
    respx.get(URL).respond(json=BODY)
    check(httpx.get(URL))


@respx.mock
def test_respx_async():
    async def fetch():
        async with httpx.AsyncClient() as client:
            return await client.get(URL)

    respx.get(URL).respond(json=BODY)
    check(asyncio.run(fetch()))


def test_mock_transport():
    own = httpx.Response(200, json=BODY)
    check(httpx.Client(transport=httpx.MockTransport(lambda _: own)).get(URL))
    assert own.json() == BODY


def test_aioresponses():
    with aioresponses() as mock:
        mock.get(URL, payload=BODY)
        asyncio.run(check_aiohttp())


def test_vcr_requests(cassette):
    check(requests.get(URL))


def test_vcr_httpx(cassette):
    check(httpx.get(URL))


def test_vcr_aiohttp(cassette):
    asyncio.run(check_aiohttp())


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(BODY).encode())


def test_both_taps():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request).start()
        check(requests.get(f"http://127.0.0.1:{server.server_port}/thing"))


@pytest.fixture(scope="module")
def shared_response():
    with responses.RequestsMock() as mock:
        mock.get(URL, json=BODY)
        return requests.get(URL)


def test_sets_up_the_fixture(shared_response):
    shared_response.raise_for_status()


def test_checks_the_fixture(shared_response):
    assert shared_response.json()["checked"] == 1
