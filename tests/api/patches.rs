//! Patches and advice for the tests of an API, with the real frameworks and their test clients.

use std::path::PathBuf;

use crate::project::{DRIVER, Project, Ran, checkout, installed, toolchain};
use crate::results::{list, report};

/// A project after a quick run.
struct Judged {
    project: Project,
    /// The folder with the programs that its tests need.
    programs: PathBuf,
}

impl Judged {
    /// None if one of `needs` is missing.
    fn new(
        programs: &str,
        needs: &[PathBuf],
        command: &str,
        files: &[(&str, &str)],
    ) -> Option<Self> {
        let project = toolchain(needs.iter().cloned().chain(["git".into()])).then(Project::new)?;
        files.iter().for_each(|(name, text)| _ = project.write(name, text));
        for modules in needs.iter().filter(|path| path.ends_with("node_modules")) {
            std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
        }
        let judged = Self { project, programs: installed(programs) };
        judged.drive(&format!("--quick -j1 -- {command}")).success();
        Some(judged)
    }

    fn python(files: &[(&str, &str)]) -> Option<Self> {
        let command = "python -m pytest -q --disable-plugin-autoload";
        Self::new("api/python/bin", &[installed("api/python/bin/python")], command, files)
    }

    fn node(command: &str, files: &[(&str, &str)]) -> Option<Self> {
        let needs = ["node-24/bin/node", "node-api/node_modules"].map(installed);
        Self::new("node-24/bin", &needs, command, &[files, &[("package.json", "{}")]].concat())
    }

    fn drive(&self, arguments: &str) -> Ran {
        let path = format!("{}:{}", self.programs.display(), std::env::var("PATH").unwrap());
        Ran::of(
            self.project
                .command(DRIVER)
                .envs([("PATH", &*path), ("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")])
                .args(shlex::split(arguments).unwrap()),
        )
    }

    #[track_caller]
    fn assert_advice(&self, expected: &[&str]) {
        let report = report(&self.project);
        let given = Vec::from_iter(list(&report, "findings").iter().map(|it| &it["suggestion"]));
        for advice in expected {
            assert!(given.iter().any(|own| own == advice), "no {advice} in {given:#?}");
        }
    }

    /// Asserts that the patch makes `patched` of `file`, and that just so many findings then stand.
    #[track_caller]
    fn assert_patched(&self, file: &str, patched: &str, standing: usize) -> Ran {
        let suggested = self.drive("suggest -j1").success();
        assert!(!suggested.stdout.is_empty(), "{}", suggested.stderr);
        self.project.write("fix.diff", &suggested.stdout).shell("git apply fix.diff").success();
        let text = self.project.read(file);
        assert!(text == with_additions(patched), "{text}\n{}", suggested.stderr);
        let rechecked = self.drive("recheck -j1");
        let stands = rechecked.stdout.lines().filter(|line| line.starts_with("stands"));
        assert_eq!(stands.count(), standing, "{rechecked:#?}");
        assert!(rechecked.stdout.contains("fixed "), "{rechecked:#?}");
        assert!(![&suggested.stderr, &rechecked.stdout].iter().any(|it| it.contains("the client")));
        suggested
    }
}

/// In the text of a test, a line that starts with `+` is one that the patch adds, and one with `-` is one that it removes.
fn with_additions(text: &str) -> String {
    lines_of(text, '+', '-')
}

fn original(text: &str) -> String {
    lines_of(text, '-', '+')
}

fn lines_of(text: &str, kept: char, dropped: char) -> String {
    let lines = text.split_inclusive('\n').filter(|line| !line.starts_with(dropped));
    lines.map(|line| line.strip_prefix(kept).unwrap_or(line)).collect()
}

const FASTAPI: &str = r#"
import time, uuid
from fastapi import FastAPI
from pydantic import BaseModel

app, users = FastAPI(), {}

class User(BaseModel):
    email: str

@app.post("/users", status_code=201)
def create(user: User):
    id = str(uuid.uuid4())
    users[id] = {"id": id, "email": user.email, "created": time.time(), "admin": False, "active": False}
    return users[id]

@app.get("/users/{id}")
def read(id: str):
    return {"id": id, "email": users[id]["email"]}
"#;

const FASTAPI_TESTS: &str = r#"
import pytest
from fastapi.testclient import TestClient
from app import app

client = TestClient(app)

@pytest.mark.parametrize("email", ["ann@example.com", "bo@example.com"])
def test_create(email):
    response = client.post("/users", json={"email": email})
    assert response.status_code == 201
    data = response.json()
+    assert set(data) == {"id", "email", "created", "admin", "active"}
+    assert data["email"] == email
+    assert "created" in data
+    assert data["admin"] is False
+    assert data["active"] is False

def test_read():
    created = client.post("/users", json={"email": "cy@example.com"}).json()
    response = client.get(f"/users/{created['id']}")
+    assert response.status_code == 200
+    assert set(response.json()) == {"id", "email"}
+    assert response.json()["id"] == created["id"]
+    assert response.json()["email"] == "cy@example.com"
"#;

#[test]
fn fields_are_asserted_in_terms_of_the_request_and_in_the_test_of_their_route() {
    let tests = original(FASTAPI_TESTS);
    let Some(judged) = Judged::python(&[("test_app.py", &tests), ("app.py", FASTAPI)]) else {
        return;
    };
    judged.assert_advice(&[
        r#"assert that response.json()["email"] equals the email that the request sent"#,
        r#"assert that response.json()["created"] is there, since its value differs from run to run"#,
        r#"assert response.json()["admin"] == False"#,
        "assert that response.json() has only the keys id, email, created, admin, active",
        r#"assert that response.json()["id"] equals the id that the request sent"#,
        "assert response.status_code == 200",
    ]);
    judged.assert_patched("test_app.py", FASTAPI_TESTS, 0).says("what the API returns today");
}

const FLASK_TESTS: &str = r#"
import pytest
from flask import Flask, request

app = Flask(__name__)

@app.post("/users")
def create():
    missing = [key for key in ("name", "email") if key not in request.json]
    return ({"message": "Required", "loc": ["body", missing[0]]}, 422) if missing else ({"tags": []}, 201)

def test_no_email():
    r = app.test_client().post("/users", json={"name": "Ann"})
    assert r.status_code == 422
    assert "loc" in r.json
+    assert r.json["loc"] == ["body", "email"]
+    assert r.json["message"] == "Required"

@pytest.mark.parametrize("is_whole", [True, False])
def test_whole_or_no_name(is_whole):
    r = app.test_client().post("/users", json={"email": "a", **({"name": "b"} if is_whole else {})})
    if is_whole:
        assert r.status_code == 201
+        assert r.json["tags"] == []
    else:
        assert r.status_code == 422
+        assert r.json["loc"] == ["body", "name"]
"#;

#[test]
fn each_error_gets_what_tells_it_from_the_others_in_its_own_branch() {
    let Some(judged) = Judged::python(&[("test_app.py", &original(FLASK_TESTS))]) else { return };
    judged.assert_advice(&[r#"assert response.json["message"] == "Required""#]);
    judged.assert_patched("test_app.py", FLASK_TESTS, 0);
}

const AIOHTTP_AND_DJANGO_TESTS: &str = r#"
import django
from aiohttp import web
from aiohttp.test_utils import AioHTTPTestCase
from django.conf import settings

settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["testserver"], SECRET_KEY="x",
                   REST_FRAMEWORK={"UNAUTHENTICATED_USER": None, "DEFAULT_AUTHENTICATION_CLASSES": []})
django.setup()

from django.urls import path
from rest_framework.decorators import api_view
from rest_framework.response import Response
from rest_framework.test import APIClient

urlpatterns = [path("pet", api_view()(lambda request: Response({"name": "Rex", "age": 3})))]

def test_pet():
    r = APIClient().get("/pet")
    assert r.status_code == 200
    assert r.data["name"] == "Rex"
+    assert set(r.data) == {"name", "age"}
+    assert r.data["age"] == 3

class Users(AioHTTPTestCase):
    async def get_application(self):
        async def user(request):
            return web.json_response({"name": "Ann"})
        app = web.Application()
        app.router.add_get("/user", user)
        return app

    async def test_user(self):
        async with self.client.get("/user") as resp:
            self.assertEqual(resp.status, 200)
+            body = await resp.json()
+            self.assertEqual(set(body), {"name"})
+            self.assertEqual(body["name"], "Ann")
"#;

#[test]
fn a_body_is_reached_as_each_python_client_has_it() {
    let tests = original(AIOHTTP_AND_DJANGO_TESTS);
    let Some(judged) = Judged::python(&[("test_app.py", &tests)]) else { return };
    judged.assert_patched("test_app.py", AIOHTTP_AND_DJANGO_TESTS, 0);
}

const EXPRESS: &str = r#"
const express = require('express');
const app = module.exports = express().use(express.json());
app.post('/users', (req, res) => res.status(201).json({ id: crypto.randomUUID(), email: req.body.email }));
app.get('/pets', (req, res) => res.json(['Rex', 'Tom']));
app.get('/version', (req, res) => res.json({ major: 2 }));
app.get('/health', (req, res) => res.json({ up: true }));
"#;

const SUPERTEST_TESTS: &str = r#"
+const assert = require('node:assert');
const request = require('supertest');
const app = require('./app');

it('creates a user', () => {
  const user = { email: `${crypto.randomUUID()}@example.com` };
  return request(app)
    .post('/users')
    .send(user)
-    .expect(201);
+    .expect(201)
+    .expect((res) => {
+      assert.deepStrictEqual(Object.keys(res.body).sort(), ['email', 'id']);
+      assert.strictEqual(typeof res.body.id, 'string');
+      assert.strictEqual(res.body.email, user.email);
+    });
});

it('lists pets', (done) => {
  request(app)
    .get('/pets')
+    .expect((res) => {
+      assert.deepStrictEqual(res.body, ['Rex', 'Tom']);
+    })
    .expect(200, done);
});

it('has a version', async () => {
  const res = await request(app).get('/version').expect(200);
+  assert.deepStrictEqual(Object.keys(res.body).sort(), ['major']);
+  assert.strictEqual(res.body.major, 2);
});

it('is up', (done) => {
  request(app)
    .get('/health')
    .expect({ up: true })
+    .expect(200)
    .end(done);
});
"#;

#[test]
fn supertests_chains_are_extended() {
    let tests = original(SUPERTEST_TESTS);
    let files = [("app.test.js", &*tests), ("app.js", EXPRESS)];
    let Some(judged) = Judged::node("node_modules/.bin/mocha app.test.js", &files) else { return };
    judged.assert_advice(&["assert.strictEqual(res.body.major, 2)"]);
    judged.assert_patched("app.test.js", SUPERTEST_TESTS, 0);
}

const FETCH_AND_INJECT_TESTS: &str = r#"
const assert = require('node:assert');
const { after, before, test } = require('node:test');

const fastify = require('fastify')().get('/pet', async () => ({ name: 'Rex' }));
fastify.post('/graphql', async () => ({ data: { rename: { name: 'Bo' } } }));
let url;
before(async () => (url = await fastify.listen({ host: '127.0.0.1', port: 0 })));
after(() => fastify.close());

test('injects', async () => {
  const res = await fastify.inject('/pet');
  assert.strictEqual(res.statusCode, 200);
+  assert.deepStrictEqual(Object.keys(res.json()).sort(), ['name']);
+  assert.strictEqual(res.json().name, 'Rex');
});

test('renames', async () => {
  const body = JSON.stringify({ query: 'mutation Rename { rename(name: "Bo") { name } }' });
  const res = await fetch(`${url}/graphql`, { method: 'POST', body });
  assert.strictEqual(res.status, 200);
+  const data = await res.json();
+  assert.strictEqual(data.errors, undefined);
+  assert.deepStrictEqual(Object.keys(data.data.rename).sort(), ['name']);
+  assert.strictEqual(data.data.rename.name, 'Bo');
});
"#;

#[test]
fn a_body_that_no_test_has_read_is_read_once() {
    let tests = original(FETCH_AND_INJECT_TESTS);
    let Some(judged) = Judged::node("node --test", &[("app.test.js", &tests)]) else { return };
    judged.assert_patched("app.test.js", FETCH_AND_INJECT_TESTS, 0);
}

const EQUAL_IDS_TESTS: &str = r#"
from flask import Flask

app = Flask(__name__)
app.get("/posts/<int:id>")(lambda id: {"id": id, "author": {"id": 1, "has_password": True, "token": "k3y"}})

def test_post():
    id = 1
    r = app.test_client().get(f"/posts/{id}")
    assert r.status_code == 200
    assert set(r.json["author"]) == {"id", "has_password", "token"}
+    assert r.json["id"] == id
+    assert r.json["author"]["has_password"] is True
+    assert r.json["author"]["id"] == 1
"#;

#[test]
fn a_number_that_is_equal_by_chance_is_no_echo_and_a_secret_is_not_written() {
    let Some(judged) = Judged::python(&[("test_app.py", &original(EQUAL_IDS_TESTS))]) else {
        return;
    };
    let suggested =
        judged.assert_patched("test_app.py", EQUAL_IDS_TESTS, 1).says("The value is a secret");
    assert!(!suggested.stderr.contains("k3y"));
}

const GO_TESTS: &str = r#"package api

import (
	"encoding/json"
	"fmt"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"testing"
)

func user(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, `{"id": "u%d", "mail": %q, "admin": false}`, rand.Int(), r.FormValue("email"))
}

func TestStruct(t *testing.T) {
	w, email := httptest.NewRecorder(), "ann@example.com"
	user(w, httptest.NewRequest("GET", "/user?email="+email, nil))
	var got struct {
		ID    string
		Email string `json:"mail"`
		Admin bool
	}
	json.Unmarshal(w.Body.Bytes(), &got)
+	if w.Code != 200 {
+		t.Errorf("w.Code = %v, want 200", w.Code)
+	}
+	if got.ID == "" {
+		t.Errorf("got.ID is missing")
+	}
+	if got.Email != email {
+		t.Errorf("got.Email = %v, want %v", got.Email, email)
+	}
+	if got.Admin {
+		t.Errorf("got.Admin = %v, want false", got.Admin)
+	}
}
"#;

#[test]
fn a_struct_gets_its_fields_asserted_and_can_show_no_new_one() {
    let files = [("api_test.go", &*original(GO_TESTS)), ("go.mod", "module api\n\ngo 1.22\n")];
    let Some(judged) = Judged::new("", &["go".into()], "go test ./...", &files) else { return };
    judged.assert_patched("api_test.go", GO_TESTS, 1).says("has only the keys id, mail, admin");
}

const JAVA_TESTS: &str = r#"package shop;

import static io.restassured.RestAssured.given;
+import static org.hamcrest.Matchers.containsInAnyOrder;
+import static org.hamcrest.Matchers.equalTo;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
+import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.jsonPath;
+import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import io.restassured.response.Response;
import org.junit.jupiter.api.Test;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;

class ChainsTest {
    @Test
    void addsUser() throws Exception {
        String email = "bo@example.com";
        given().baseUri(Server.url()).contentType("application/json").body(new Users.User("Bo", email))
            .post("/users")
            .then().statusCode(201)
+            .body("keySet()", containsInAnyOrder("name", "email"))
+            .body("name", equalTo("Bo"))
+            .body("email", equalTo(email))
            .extract().asString();
    }

    @Test
    void getsManager() throws Exception {
        Response response = given().baseUri(Server.url()).get("/users/ann/manager");
        assert response.asString().contains("\"Di\"");
+        response.then()
+                .statusCode(200)
+                .body("keySet()", containsInAnyOrder("name", "email"))
+                .body("email", equalTo("di@example.com"));
    }

    @Test
    void getsUser() throws Exception {
        MockMvcBuilders.standaloneSetup(new Users()).build()
-            .perform(get("/users/ann"));
+            .perform(get("/users/ann"))
+            .andExpect(status().isOk())
+            .andExpect(jsonPath("$.keys()").value(containsInAnyOrder("name", "email")))
+            .andExpect(jsonPath("$.name").value("Ann"))
+            .andExpect(jsonPath("$.email").value("ann@example.com"));
    }
}
"#;

#[test]
fn the_chains_of_rest_assured_and_mock_mvc_are_extended() {
    let read =
        |file| std::fs::read_to_string(checkout().join("tests/api/jvm/spring").join(file)).unwrap();
    let sources = ["pom.xml", "src/main/java/shop/Server.java", "src/main/java/shop/Users.java"];
    let (file, tests) = ("src/test/java/shop/ChainsTest.java", original(JAVA_TESTS));
    let texts = sources.map(read);
    let files = Vec::from_iter(
        sources.into_iter().zip(texts.iter().map(String::as_str)).chain([(file, &*tests)]),
    );
    let command = format!("mvn -q -o -Dmaven.repo.local={} test", installed("maven").display());
    let Some(judged) = Judged::new("", &["mvn".into(), installed("maven/apis")], &command, &files)
    else {
        return;
    };
    judged.assert_advice(&[
        r#".body("email", equalTo("di@example.com"))"#,
        "assert that email equals the email that the request sent",
    ]);
    judged.assert_patched(file, JAVA_TESTS, 0);
}
