import pytest

from report.render.prose import Prose


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("plain a < b & snake_case_name", "<p>plain a &lt; b &amp; snake_case_name</p>"),
        ("**bold** and `a < b`", "<p><strong>bold</strong> and <code>a &lt; b</code></p>"),
        ("*x* <script>alert(1)</script> &amp;", "<p><em>x</em> &lt;script&gt;alert(1)&lt;/script&gt; &amp;</p>"),
        ("By `_id` <b> or `a.b`.\n", "<p>By <code>_id</code> &lt;b&gt; or <code>a.b</code>.</p>"),
        ("`a``b` and `c`_d_", "<p><code>a``b</code> and <code>c</code><em>d</em></p>"),
        ("# Title", "<h3>Title</h3>"),
        ("[go](javascript:alert(1))", '<p><a rel="noopener noreferrer">go</a></p>'),
        (
            "![map](https://example.com/a.png)",
            '<p><a href="https://example.com/a.png" rel="noopener noreferrer">map</a></p>',
        ),
    ],
)
def test_markdown_is_rendered_and_html_stays_text(text, html):
    assert Prose().html(text) == html


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Over **250 euro** in `total_eur`.", "Over 250 euro in total_eur."),
        ("# Rule\n\nSee [the wiki](https://example.com/?a=>b).", "Rule See the wiki."),
        ("Either:\n\n- paid\n- sent", "Either: paid; sent"),
        ("a < b & 2 * 3 > c_d_e <b>", "a < b & 2 * 3 > c_d_e <b>"),
        ("", ""),
    ],
)
def test_plain_text_has_the_words_without_markup(written, plain):
    assert Prose().plain(written) == plain
