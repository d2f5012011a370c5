import pytest

from tests.site.server import SITE_DIRECTORY, build_site


@pytest.fixture(scope="session")
def site_directory():
    """Its users are in the xdist group "site", so that no worker rebuilds it under another."""
    build_site()
    return SITE_DIRECTORY
