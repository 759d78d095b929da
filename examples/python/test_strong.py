from datetime import datetime, timezone

import pytest
import requests

import forge


@pytest.mark.vcr
def test_repository():
    assert forge.repository("teapot") == forge.Repository(
        name="teapot",
        forks=12,
        watchers=87,
        created=datetime(2021, 3, 14, 9, 26, 53, tzinfo=timezone.utc),
    )


@pytest.mark.vcr
def test_missing_repository():
    with pytest.raises(requests.HTTPError):
        forge.repository("kettle")
