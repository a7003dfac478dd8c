"""A browser without the drawing: it keeps the cookie, follows redirects, and sends a page's own forms."""

import re
from dataclasses import dataclass, field
from html import unescape
from html.parser import HTMLParser

import httpx

from tests.support.serving import PATIENCE_S


@dataclass
class PageForm:
    action: str
    fields: dict[str, str] = field(default_factory=dict)


class _Forms(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.forms = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.forms.append(PageForm(attrs["action"]))
        elif tag == "input" and attrs.get("type") == "hidden":
            self.forms[-1].fields[attrs["name"]] = attrs["value"]


class Page:
    def __init__(self, client, response):
        self._client, self.response = client, response
        self.status, self.html, self.path = response.status_code, response.text, response.url.path

    @property
    def text(self):
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", self.html)).split())

    @property
    def table(self):
        """The rows of an outcome's table, by heading."""
        html = self.html.partition('class="scroll sheet"')[2].partition("</table>")[0]
        headings, *rows = (re.findall("<t[hd]>(.*?)</t[hd]>", row) for row in html.split("</tr>")[:-1])
        return [dict(zip(headings, map(unescape, row), strict=True)) for row in rows]

    def form(self, path, **hidden):
        """The first that goes to a path with this ending, and has these hidden values."""
        for form in _Forms(self.html).forms:
            if form.action.partition("?")[0].endswith(path) and hidden.items() <= form.fields.items():
                return form
        raise AssertionError(f"no form for {path} with {hidden} in: {self.text}")

    def send(self, form, /, files=None, **fields):
        form = self.form(form) if isinstance(form, str) else form
        return Page(self._client, self._client.post(form.action, data=form.fields | fields, files=files))

    def confirm(self):
        return self.send(next(form for form in _Forms(self.html).forms if "confirms" in form.fields))


class Browser:
    def __init__(self, site, **headers):
        self.client = httpx.Client(
            base_url=site,
            headers={"Origin": site, "Connection": "close", **headers},
            follow_redirects=True,
            timeout=PATIENCE_S,
            trust_env=False,
            verify=False,  # The site is plain HTTP, and certificates are slow to load.
        )

    def open(self, path):
        return Page(self.client, self.client.get(path))

    def sign_in(self, account, secret):
        return self.open("/my/sign-in").send("/my/sign-in", account=account, secret=secret)


def signed_in(student):
    browser = Browser(student.site)
    assert "Sign out" in (page := browser.sign_in(student.name, student.secret)).text, page.text
    return browser
