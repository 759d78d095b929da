import os
import time
import unittest

import client


class Client(unittest.TestCase):
    def setUp(self) -> None:
        with open("runs", "a") as runs:
            print(self.id().rpartition("_")[2], file=runs)

    def test_objects(self) -> None:
        self.assertEqual(client.objects(), 1)

    def test_stumbles(self) -> None:
        {1: "one"}[client.stumbles()]

    def test_refuses(self) -> None:
        client.refuses()

    def test_crashes(self) -> None:
        client.crashes()

    def test_retries(self) -> None:
        client.retries()

    def test_waits(self) -> None:
        started = time.monotonic()
        client.waits()
        self.assertGreater(time.monotonic() - started, 0.04)

    def test_idles(self) -> None:
        pass

    @unittest.skipUnless("TAPPED" in os.environ, "it is for the taps")
    def test_fetches(self) -> None:
        import responses

        with responses.RequestsMock() as mock:
            mock.get("https://api.test/things", json={"n": 1})
            self.assertEqual(client.fetches(), 1)
