"""Users' Markdown as safe HTML or plain text. Any HTML in it stays visible as text, and it loads nothing."""

import re
from functools import cached_property
from html import escape, unescape
from typing import TYPE_CHECKING

from report.model import limits

if TYPE_CHECKING:
    from markdown import Markdown

_MARKUP = re.compile(r"[*`\[|\\\n]|^[#>+-]|^\d+\. |(?<!\w)_|<https?:")
_NAME_IN_BACKTICKS = re.compile(r"(?<!`)`([\w.]+)`(?!`)")
_TAGS = {
    *("p", "br", "hr", "a", "em", "strong", "code", "pre", "blockquote", "ul", "ol", "li"),
    *("h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"),
}


class Prose:
    """Converts each distinct text once."""

    def __init__(self) -> None:
        self._converted: dict[str, str] = {"": ""}

    def html(self, text: str) -> str:
        if text not in self._converted:
            self._converted[text] = self._convert(text.rstrip())
        return self._converted[text]

    def plain(self, text: str) -> str:
        """Returns the words on one line, without their markup."""
        html = re.sub(r"</li>\s*<li>|</tr>(?=\s*(</thead>|<tr>))", "; ", self.html(text))
        return " ".join(unescape(re.sub(r"<(?:[^>\"]|\"[^\"]*\")*>", "", html)).split()).replace(" ; ", "; ")

    def _convert(self, text: str) -> str:
        # Most descriptions are one line with at most names in backticks, for which Markdown is slow.
        if not _MARKUP.search(_NAME_IN_BACKTICKS.sub(" ", text)):
            return "<p>" + _NAME_IN_BACKTICKS.sub(r"<code>\1</code>", escape(text)) + "</p>"
        # Conversion takes quadratic time in the number of links, so a text with too many stays plain.
        if text.count("](") > limits.LINKS_IN_DESCRIPTION:
            return f"<p>{escape(text)}</p>"
        import nh3

        converted = self._markdown.reset().convert(text)
        # Headings move down two levels, below the page's own h1 and h2.
        converted = re.sub(r"<(/?)h([1-4])>", lambda match: f"<{match[1]}h{int(match[2]) + 2}>", converted)
        return nh3.clean(
            converted,
            tags=_TAGS,
            attributes={"a": {"href"}},
            url_schemes={"http", "https", "mailto"},
            url_relative="deny",
        )

    @cached_property
    def _markdown(self) -> "Markdown":
        from markdown import Markdown
        from markdown.extensions.fenced_code import FencedCodeExtension
        from markdown.extensions.tables import TableExtension

        markdown = Markdown(extensions=[FencedCodeExtension(), TableExtension()])
        markdown.preprocessors.deregister("html_block")
        # Without its pattern an image reads as a link, which loads nothing until it is followed.
        for pattern in ("html", "entity", "image_link", "image_reference", "short_image_ref"):
            markdown.inlinePatterns.deregister(pattern)
        markdown.inlinePatterns["link"].compiled_re = re.compile(r"!?\[")
        return markdown
