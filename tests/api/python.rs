//! The tests of an API in Python, with each framework's test client and against a live server.

use crate::commented::{assert_fields_as_commented, assert_only_a_client};
use crate::project::{Project, installed, toolchain};
use crate::results::{finding, list, report};

const PYTEST: &str = "-m pytest -q --disable-plugin-autoload";

/// A project of these `files` after a run of Python with `arguments`, unless the test must be skipped.
fn judged(arguments: &str, files: &[(&str, &str)]) -> Option<Project> {
    let python = installed("api/python/bin/python");
    let project = toolchain([&python]).then(Project::new)?;
    files.iter().for_each(|(name, text)| _ = project.write(name, text));
    project.drive(&format!("--quick -- {} {arguments}", python.display())).success();
    Some(project)
}

/// The last of the `files` has the tests.
#[track_caller]
fn assert_judged_as_commented(arguments: &str, files: &[(&str, &str)]) -> Option<Project> {
    let project = judged(arguments, files)?;
    assert_fields_as_commented(&project, files.last()?.0);
    Some(project)
}

const FASTAPI: &str = r#"
from fastapi import APIRouter, FastAPI

def user(id: int):
    return {"name": "Ann", "email": "ann@example.com"}

app, shop, version, users = FastAPI(), FastAPI(), APIRouter(), APIRouter(prefix="/users")
users.get("/{id}")(user)
version.include_router(users, prefix="/teams/{team}")
app.include_router(version, prefix="/v1")
shop.include_router(users)
app.mount("/shops/{shop}", shop)
version.mount("/outlet", shop)
app.get("/awaited/{id}")(user)
app.get("/gathered/{id}")(user)
"#;

const FASTAPI_TESTS: &str = r#"
import asyncio, unittest
import httpx2
from fastapi.testclient import TestClient
from app import app

def fetch(path):
    return TestClient(app).get(path).json()

def test_routers():
    user = fetch("/v1/teams/7/users/1")  # => GET /v1/teams/{team}/users/{id}: name checked, email unchecked
    assert user["name"] == "Ann"

def test_mounts():
    user = fetch("/shops/north/users/1")  # => GET /shops/{shop}/users/{id}: name checked, email unchecked
    assert user["name"] == "Ann"
    user = fetch("/v1/outlet/users/1")  # => GET /v1/outlet/users/{id}: name unchecked, email checked
    assert user["email"] == "ann@example.com"

class Async(unittest.IsolatedAsyncioTestCase):
    async def test_transport(self):
        client = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://api")
        first = await client.get("/awaited/1")  # => GET /awaited/{id}: name checked, email unchecked
        [second] = await asyncio.gather(client.get("/gathered/1"))  # => GET /gathered/{id}: name checked, email unchecked
        assert first.json()["name"] == second.json()["name"] == "Ann"
"#;

#[test]
fn fastapi_has_its_routes_with_their_prefixes_and_mounts() {
    assert_judged_as_commented(PYTEST, &[("app.py", FASTAPI), ("test_app.py", FASTAPI_TESTS)]);
}

const FLASK: &str = r#"
from flask import Blueprint, Flask, Response

def user(id):
    return {"name": "Ann", "email": "ann@example.com"}

app, users = Flask(__name__), Blueprint("users", __name__)
users.get("/users/<int:id>")(user)
users.delete("/users/<int:id>")(user)
users.put("/users/<int:id>")(user)
app.register_blueprint(users, url_prefix="/api")

@app.get("/feed")
def feed():
    return Response(iter(['{"title": "News", ', '"author": "Bob"}']), mimetype="application/json")
"#;

const FLASK_TESTS: &str = r#"
import unittest
import httpx2
from app import app

class Users(unittest.TestCase):
    def test_user(self):
        response = app.test_client().get("/api/users/1")  # => GET /api/users/{id}: name checked, email unchecked
        self.assertEqual(response.status_code, 200)
        self.assertEqual(response.json["name"], "Ann")
        self.assertEqual(response.content_length, len(response.data))

    def test_status_only(self):
        response = app.test_client().delete("/api/users/1")  # => DELETE /api/users/{id}: name unchecked, email unchecked
        self.assertEqual(response.status, "200 OK")

    def test_stream(self):
        response = app.test_client().get("/feed")  # => GET /feed: title checked, author unchecked
        self.assertTrue(response.is_streamed)
        self.assertEqual(response.json["title"], "News")

    def test_transport(self):
        client = httpx2.Client(transport=httpx2.WSGITransport(app), base_url="http://api")
        response = client.put("/api/users/1")  # => PUT /api/users/{id}: name checked, email unchecked
        self.assertEqual((response.status_code, response.json()["name"]), (200, "Ann"))
"#;

/// The endpoints whose tests pass when a success becomes an error.
fn accepting_errors(project: &Project) -> Vec<String> {
    let report = report(project);
    let findings = list(&report, "findings").iter().filter(|it| it["part"] == "status");
    let mut endpoints = Vec::from_iter(findings.map(|it| it["endpoint"].as_str().unwrap().into()));
    endpoints.sort();
    endpoints.dedup();
    endpoints
}

#[test]
fn flask_has_fields_that_no_test_reads_and_streamed_ones() {
    let files = [("app.py", FLASK), ("test_app.py", FLASK_TESTS)];
    let Some(project) = assert_judged_as_commented("-m unittest", &files) else { return };
    assert_eq!(accepting_errors(&project), ["GET /feed"]);
}

const MANAGE: &str = r#"
import sys
from django.conf import settings
from django.core.management import execute_from_command_line

settings.configure(ROOT_URLCONF="urls", SECRET_KEY="key", REST_FRAMEWORK={
    "UNAUTHENTICATED_USER": None, "DEFAULT_AUTHENTICATION_CLASSES": []})
execute_from_command_line(sys.argv)
"#;

const DJANGO: &str = r#"
from django.http import JsonResponse
from django.urls import include, path, re_path

def user(request, id):
    return JsonResponse({"name": "Ann", "email": "ann@example.com"})

urlpatterns = [path("api/", include([path("users/<int:id>", user), re_path(r"^staff/(?P<id>\d+)/$", user)]))]
"#;

const DJANGO_TESTS: &str = r#"
from django.test import SimpleTestCase

class Users(SimpleTestCase):
    def test_user(self):
        response = self.client.get("/api/users/1")  # => GET /api/users/{id}: name checked, email unchecked
        self.assertContains(response, '"Ann"')

    async def test_staff(self):
        response = await self.async_client.get("/api/staff/1/")  # => GET /api/staff/{id}/: name checked, email unchecked
        self.assertEqual(response.json()["name"], "Ann")
"#;

#[test]
fn django_is_judged_under_its_own_runner() {
    let files = [("manage.py", MANAGE), ("urls.py", DJANGO), ("tests.py", DJANGO_TESTS)];
    let Some(project) = assert_judged_as_commented("manage.py test", &files) else { return };
    assert_eq!(accepting_errors(&project), ["GET /api/staff/{id}/"]);
    assert_eq!(
        finding(&report(&project), "error-accepted", "")["test"],
        "tests.py::Users::test_staff"
    );
}

const DATABASE_TESTS: &str = r#"
from django.test import TestCase

class Users(TestCase):
    def test_user(self):
        response = self.client.get("/api/users/1")  # => GET /api/users/{id}: name checked, email unchecked
        self.assertEqual(response.json()["name"], "Ann")
"#;

#[test]
fn django_is_judged_with_a_test_database_that_forks_cannot_share() {
    let database = r#"DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "TEST": {"NAME": "test.db"}}}"#;
    let manage = MANAGE.replace("configure(", &format!("configure({database}, "));
    let files = [("manage.py", &*manage), ("urls.py", DJANGO), ("tests.py", DATABASE_TESTS)];
    assert_judged_as_commented("manage.py test", &files);
}

const REST_FRAMEWORK: &str = r#"
from datetime import date
from django.urls import path
from rest_framework.decorators import api_view, renderer_classes
from rest_framework.exceptions import NotFound
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response

class Enveloping(JSONRenderer):
    def render(self, data, *rest):
        return super().render({"user": {"fullName": data["full_name"], "born": data["born"], "seen": data["seen"]}})

@api_view()
@renderer_classes([Enveloping])
def user(request, id):
    return Response({"full_name": "Ann", "born": date(1990, 5, 17), "seen": date(2020, 1, 2)})

@api_view(["POST"])
def order(request):
    raise NotFound("There is no such item.")

urlpatterns = [path("users/<int:id>", user), path("orders", order)]
"#;

const REST_FRAMEWORK_TESTS: &str = r#"
from datetime import date
from rest_framework.test import APISimpleTestCase

class Shop(APISimpleTestCase):
    def test_user(self):
        data = self.client.get("/users/1").data  # => GET /users/{id}: user/fullName checked, user/born checked, user/seen unchecked
        self.assertEqual((data["full_name"], data["born"]), ("Ann", date(1990, 5, 17)))
        self.assertIsInstance(data["seen"], date)

    def test_error(self):
        response = self.client.post("/orders", {"item": 5}, format="json")  # => POST /orders: detail unchecked
        self.assertEqual((response.status_code, response.data["detail"].code), (404, "not_found"))
"#;

#[test]
fn the_data_of_rest_framework_changes_and_keeps_its_types() {
    let files =
        [("manage.py", MANAGE), ("urls.py", REST_FRAMEWORK), ("tests.py", REST_FRAMEWORK_TESTS)];
    assert_judged_as_commented("manage.py test", &files);
}

const AIOHTTP_TESTS: &str = r#"
from aiohttp import web
from aiohttp.test_utils import AioHTTPTestCase

async def user(request):
    return web.json_response({"name": "Ann", "email": "ann@example.com"})

class Users(AioHTTPTestCase):
    async def get_application(self):
        app, users = web.Application(), web.Application()
        users.router.add_get(r"/users/{id:\d+}", user)
        app.add_subapp("/api", users)
        return app

    async def test_user(self):
        async with self.client.get("/api/users/1") as response:  # => GET /api/users/{id}: name checked, email unchecked
            self.assertEqual((await response.json())["name"], "Ann")
"#;

#[test]
fn aiohttp_has_its_routes() {
    assert_judged_as_commented("-m unittest", &[("test_app.py", AIOHTTP_TESTS)]);
}

const SERVER: &str = r#"
import http.server, threading
import pytest

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = b'{"name": "Ann", "email": "ann@example.com"}'
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

@pytest.fixture
def url():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
"#;

const LIVE_TESTS: &str = r#"
import json, urllib.request
import httpx2, requests

def test_requests(url):
    assert requests.get(f"{url}/owner").json()["name"] == "Ann"  # => GET /owner: name checked, email unchecked

def test_urllib(url):
    assert json.load(urllib.request.urlopen(f"{url}/buyer"))["name"] == "Ann"  # => GET /buyer: name checked, email unchecked

def test_httpx(url):
    assert httpx2.get(f"{url}/seller", verify=False).json()["name"] == "Ann"  # => GET /seller: name checked, email unchecked
"#;

#[test]
fn a_live_server_is_an_api_whichever_library_asks_it() {
    assert_judged_as_commented(PYTEST, &[("conftest.py", SERVER), ("test_live.py", LIVE_TESTS)]);
}

const CLIENT: &str = r#"
import asyncio
import httpx2, requests

def name(url):
    return requests.get(f"{url}/owner").json()["name"]

async def responses(url):
    async with httpx2.AsyncClient(verify=False) as client:
        return await asyncio.gather(client.get(f"{url}/buyer"))
"#;

const CLIENT_TESTS: &str = r#"
import asyncio
import client

def test_name(url):
    assert client.name(url) == "Ann"

def test_responses(url):
    assert asyncio.run(client.responses(url))[0].json()["name"] == "Ann"
"#;

#[test]
fn a_client_with_a_mock_server_is_no_api() {
    let files = [("conftest.py", SERVER), ("client.py", CLIENT), ("test_client.py", CLIENT_TESTS)];
    judged(PYTEST, &files).inspect(assert_only_a_client);
}

const GATEWAY: &str = r#"
import requests
from flask import Flask

app = Flask(__name__)

@app.get("/greeting")
def greeting():
    return {"text": "Hello, " + requests.get(app.config["UPSTREAM"]).json()["name"]}
"#;

const GATEWAY_TESTS: &str = r#"
from app import app

def test_greeting(url):
    app.config["UPSTREAM"] = f"{url}/owner"
    assert app.test_client().get("/greeting").json["text"] == "Hello, Ann"
"#;

#[test]
fn an_application_is_a_client_of_the_server_that_it_calls() {
    let files = [("conftest.py", SERVER), ("app.py", GATEWAY), ("test_app.py", GATEWAY_TESTS)];
    let Some(project) = judged(PYTEST, &files) else { return };
    let report = report(&project);
    assert_eq!(report["checked"]["measure"], "lines");
    assert_eq!((&report["api"]["checked"], &report["api"]["used"]), (&1.into(), &1.into()));
}
