import pytest

import forge


@pytest.mark.vcr
def test_repository():
    repository = forge.repository("teapot")
    assert isinstance(repository, forge.Repository)
    assert repository.name == "teapot"
