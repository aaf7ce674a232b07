import assert from "node:assert/strict";
import { test } from "node:test";
import { csvLine, markdownBlock, markdownCode, markdownText } from "../../static/js/escape.js";

test("quotes, commas and line breaks stay inside their cell", () => {
  assert.equal(csvLine(['say "hi"', "a,b\nc", null, 0]), '"say ""hi""","a,b\nc",null,"0"\r\n');
});

test("text that starts like a formula gets an apostrophe", () => {
  for (const text of ["=1+1", "+1", "-1+2", "@crm", "  =A1", "\tx", "\rx"])
    assert.equal(csvLine([text]), `"'${text}"\r\n`);
});

test("a negative number stays a number", () => {
  assert.equal(csvLine([-3, "-2.5"]), '"-3","-2.5"\r\n');
});

test("inline code stays on one line, and backticks do not end it", () => {
  assert.equal(markdownCode("@here\n# title"), "`@here # title`");
  assert.equal(markdownCode("`a`` b"), "``` `a`` b ```");
});

test("in a sentence, only the words that could become markup or a mention are code", () => {
  assert.equal(
    markdownText("Open since 2 Dec, 02:00 (1.5 h): 96% don't."),
    "Open since 2 Dec, 02:00 (1.5 h): 96% don't.",
  );
  assert.equal(
    markdownText("# @here, see (a_b) www.x.org\n<img> [a](b) *c*."),
    "`#` `@here`, see (`a_b`) `www.x.org` `<img>` `[a](b`) `*c*`.",
  );
});

test("a fence inside a block does not end it", () => {
  assert.equal(markdownBlock("select 1", "sql"), "\n```sql\nselect 1\n```");
  assert.equal(markdownBlock("a\n```\nb", "text"), "\n````text\na\n```\nb\n````");
});

test("empty text makes no block", () => {
  assert.equal(markdownBlock("", "sql"), "");
});
