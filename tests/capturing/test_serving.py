"""The server of a local page."""

from http.client import HTTPConnection
from urllib.parse import urlsplit

from precision.devices.capturing.serving import served


def test_a_page_gets_its_projects_files_and_no_others(tmp_path):
    names = (
        "secret.txt",
        "app/.env",
        "app/node_modules/lib.mjs",
        "app/dist/my page.html",
        "app/dist/assets/a.js",
    )
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    with served(tmp_path / "app/dist/my page.html") as url:
        address = urlsplit(url)
        assert address.hostname == "127.0.0.1"

        def get(path):
            connection = HTTPConnection(address.netloc)
            connection.request("GET", path)
            response = connection.getresponse()
            return response.read().decode() if response.status == 200 else response.status

        assert get(address.path) == "app/dist/my page.html"
        assert get("/node_modules/lib.mjs") == "app/node_modules/lib.mjs"
        assert get("/assets/a.js") == "app/dist/assets/a.js"
        assert [get(path) for path in ("/../secret.txt", "/.env", "/%2Eenv", "/node_modules/")] == [404] * 4
