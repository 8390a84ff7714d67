"""What editors and autograders use: the language server, JSON diagnostics and the TextMate grammar."""

import json
import queue
import re
import subprocess
import sys
import threading
import unittest

from harness import C0N, ROOT, ScratchTest

sys.path.append("/usr/lib/python3/dist-packages")  # Debian's packages, whichever python3 this is
from pylsp_jsonrpc.endpoint import Endpoint  # noqa: E402
from pylsp_jsonrpc.exceptions import JsonRpcException  # noqa: E402
from pylsp_jsonrpc.streams import JsonRpcStreamReader, JsonRpcStreamWriter  # noqa: E402

STACK = """#use <conio>
typedef struct node node;
struct node { int value; node* next; };
int depth(node* top)
//@requires top != NULL;
{
  int count = 0;
  for (node* at = top; at != NULL; at = at->next) { int gone = 1; count += gone; }
  printint(count); // count
  return count;
}
int later() { return depth(alloc(struct node)); }
"""


def position(text, marked):
    """Where the `|` of `marked` falls in the text, as the protocol counts."""
    before = text[: text.index(marked.replace("|", "")) + marked.index("|")]
    return {"line": before.count("\n"), "character": len(before.rpartition("\n")[2].encode("utf-16-le")) // 2}


class ServerTest(ScratchTest):
    def start(self, *arguments):
        self.server = subprocess.Popen(
            [C0N, "--lsp", *arguments], cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.published, self.texts = queue.Queue(), {}
        handlers = {"textDocument/publishDiagnostics": self.published.put}
        self.client = Endpoint(handlers, JsonRpcStreamWriter(self.server.stdin).write)
        reader = threading.Thread(target=JsonRpcStreamReader(self.server.stdout).listen, args=[self.client.consume])
        reader.start()
        for step in (self.server.stdout.close, reader.join, self.server.wait, self.server.stdin.close):
            self.addCleanup(step)
        return self.request("initialize", {"capabilities": {}})

    def request(self, method, parameters=None):
        return self.client.request(method, parameters).result(timeout=60)

    def uri(self, name):
        return (self.folder / name).as_uri()

    def edit(self, name, text):
        """Gives each open document's diagnostics."""
        document = {"uri": self.uri(name), "version": 1}
        if name in self.texts:
            self.client.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        else:
            self.client.notify("textDocument/didOpen", {"textDocument": {**document, "text": text}})
        self.texts[name], self.current = text, name
        reports = {r["uri"]: r["diagnostics"] for r in (self.published.get(timeout=60) for _ in self.texts)}
        return {name: reports[self.uri(name)] for name in self.texts}

    def ask(self, question, marked, **more):
        place = {"textDocument": {"uri": self.uri(self.current)}, "position": position(self.texts[self.current], marked)}
        return self.request(f"textDocument/{question}", place | more)

    def hover(self, marked):
        answer = self.ask("hover", marked)
        return answer and answer["contents"]["value"]

    def completions(self, marked, **more):
        return [item["label"] for item in self.ask("completion", marked, **more)]

    def test_a_race_is_shown_without_main(self):
        self.start()
        shown = self.edit("part.c0n", "fn shift(A: int[]) { parallel for k in 1..9 { A[k] = A[k - 1]; } }\n")
        self.assertEqual(len(shown["part.c0n"]), 1)
        self.assertEqual(self.edit("part.c0n", "fn clear(A: int[]) { parallel for k in 1..9 { A[k] = 0; } }\n"), {"part.c0n": []})

    def test_life_cycle(self):
        self.assertTrue(self.start("--stdio")["capabilities"]["hoverProvider"])
        for method, code in (("textDocument/rename", -32601), ("textDocument/hover", -32602)):
            with self.assertRaises(JsonRpcException) as refusal:
                self.request(method, {"textDocument": 1})
            self.assertEqual(refusal.exception.code, code)
        self.assertIsNone(self.request("shutdown"))
        with self.assertRaisesRegex(JsonRpcException, "the server has been shut down"):
            self.request("initialize")
        self.client.notify("exit")
        self.assertEqual(self.server.wait(timeout=60), 0)

    def test_damaged_messages(self):
        def serve(text):
            return self.attempt(C0N, "--lsp", stdin=None, input=text)

        self.assertEqual(serve("Content-Length: 2\r\n\r\n{[" * 2).stdout.count("this is not a JSON object"), 2)
        done = serve("Content-Length: 99999999999\r\n\r\n")
        self.assertIn("a message to the language server needs a Content-Length of at most 128 MiB", done.stderr)
        self.assertEqual(done.returncode, 1)

    def test_diagnostics_follow_the_text(self):
        self.start("-W")
        text = 'int f(int count) {\r\n  string s = "é😀"; return cuont;\r\n}\r\n'
        [error] = self.edit("a b/é.c0", text)["a b/é.c0"]
        self.assertEqual(error["message"], "unknown variable 'cuont'\nhint: did you mean 'count'?")
        self.assertEqual(error["range"], {"start": position(text, "|cuont"), "end": position(text, "cuont|")})
        [warning] = self.edit("a b/é.c0", text.replace("cuont", "count"))["a b/é.c0"]
        self.assertEqual((warning["severity"], warning["message"]), (2, "the variable 's' is never read"))
        self.client.notify("textDocument/didClose", {"textDocument": {"uri": self.uri("a b/é.c0")}})
        self.assertEqual(self.published.get(timeout=60)["diagnostics"], [])

    def test_other_files(self):
        self.write("first.c0", "int first() { return 1; }\n")
        self.write("used.c0", "int saved();\n")
        self.write("last.c0", "this is never read\n")
        self.start("-lconio", "first.c0", "main.c0", "last.c0")
        main = '#use "./used.c0"\nint main() { print(""); return first() + unsaved(); }\n'
        self.assertEqual(len(self.edit("main.c0", main)["main.c0"]), 1)
        self.assertEqual(self.edit("used.c0", "int unsaved();\n")["main.c0"], [])
        [error] = self.edit("used.c0", "int unsaved() { return true; }\n")["main.c0"]
        self.assertIn("used.c0:1:24: the result must be 'int'", error["message"])
        self.assertEqual(error["relatedInformation"][0]["location"]["uri"], self.uri("used.c0"))
        self.current = "main.c0"
        self.assertEqual(self.ask("definition", "|first()")["uri"], self.uri("first.c0"))

    def test_the_command_in_the_manual(self):
        self.write("lib/stack.c0", "int pop() { return 1; }\n")
        self.c0n("-g", "lib/stack.c0")
        self.write("queue.c0", "int deq() { return pop(); }\n")
        self.start(*re.search(r"^c0n --lsp (.*)", (ROOT / "docs/editors.md").read_text(), re.M)[1].split())
        self.assertEqual(self.edit("main.c0", "int main() { printint(pop()); return deq(); }\n"), {"main.c0": []})

    def test_hover_and_definition(self):
        self.start()
        self.assertEqual(self.edit("stack.c0", STACK), {"stack.c0": []})
        for use, summary, declared in [
            ("return co|unt", "int count", "int |count"),
            ("top| != NULL", "struct node* top", "node* |top"),
            ("at->|next", "struct node* next", "node* |next"),
            ("return |depth", "int depth(struct node* top)\n//@requires top != NULL;", "int |depth"),
            ("for (|node", "typedef struct node node", "struct node |node"),
            ("alloc(struct |node", "struct node", "struct |node {"),
        ]:
            self.assertEqual(self.hover(use), summary)
            self.assertEqual(self.ask("definition", use)["range"]["start"], position(STACK, declared))
        self.assertEqual(self.hover("|printint"), "void printint(int i)")
        self.assertIsNone(self.ask("definition", "|printint"))
        self.assertIsNone(self.hover("// |count"))

    def test_hover_shows_inferred_types(self):
        self.start()
        text = "const N = 2 * 4;\nfn id<T>(x: T) -> T { let y = x; return y; }\n"
        self.edit("a.c0n", text + "fn f() { let x = id(1.5); let g = |x: int| { x + N; }; for i in 0..3 { x; } }\n")
        self.assertEqual(self.hover("= |id"), "fn id<T>(x: T) -> T")
        self.assertEqual(self.hover("return |y"), "y: double")
        self.assertEqual(self.hover("let |g"), "g: fn(int) -> void")
        self.assertEqual([self.hover("|x + N"), self.hover("{ |x; }")], ["x: int", "x: double"])
        self.assertEqual(self.hover("+ |N"), "const N: int = 2 * 4")

    def test_completion_in_unfinished_text(self):
        self.start()
        self.edit("stack.c0", STACK.replace("printint(count);", "if (top->next->\n"))
        self.assertEqual(self.completions("top->next->|"), ["value", "next"])
        self.edit("stack.c0", STACK.replace("printint(count);", "if (1 >\n"))
        self.assertEqual(self.completions("1 >|", context={"triggerKind": 2, "triggerCharacter": ">"}), [])
        names = self.completions("1 >|")
        self.assertEqual(names[:2], ["count", "top"])
        self.assertEqual({"depth", "println", "node", "alloc"} - set(names), set())
        self.assertEqual({"at", "gone", "later", "let", "_print"} & set(names), set())


class JsonTest(ScratchTest):
    def diagnostics(self, *arguments):
        return json.loads(self.attempt(C0N, "--diagnostics=json", *arguments).stderr)

    def test_every_part(self):
        self.write('a "b".c0', "int main() {\n  int x;\n  /* é */ return x;\n}\n")
        place = {"file": 'a "b".c0', "line": 3, "column": 18, "end_line": 3, "end_column": 19}
        note = place | {"line": 2, "column": 7, "end_line": 2, "end_column": 8}
        [error] = self.diagnostics('a "b".c0')
        self.assertEqual(error.pop("notes"), [note | {"message": "it is declared here with no value"}])
        self.assertEqual(len(error.pop("hints")), 1)
        self.assertEqual(error, place | {"severity": "error", "message": "'x' may be read before it is assigned"})

    def test_success_and_errors_with_no_place(self):
        self.assertEqual(self.diagnostics("hello.c0"), [])
        [error] = self.diagnostics(b"\xff\n.c0")
        self.assertEqual(sorted(error), ["hints", "message", "notes", "severity"])
        self.assertIn("cannot read '\ufffd\n.c0'", error["message"])

    def test_an_error_at_the_end_stays_in_its_file(self):
        self.write("cut.c0", "int f()")
        error = self.diagnostics("cut.c0", "hello.c0")[0]
        self.assertEqual([error[key] for key in ("line", "column", "end_line", "end_column")], [1, 8, 1, 8])


class GrammarTest(unittest.TestCase):
    rules = json.loads((ROOT / "packaging/editors/c0n.tmLanguage.json").read_text())["repository"]

    def scope_of(self, word):
        rules = [rule for group in ("keywords", "numbers") for rule in self.rules[group]["patterns"]]
        return next((rule["name"] for rule in rules if re.fullmatch(rule["match"], word)), None)

    def test_it_knows_every_keyword(self):
        words = re.findall(r'^KEYWORD\(\w+, "(\w+)"', (ROOT / "frontend/tree/tokens.def").read_text(), re.M)
        self.assertGreater(len(words), 30)
        self.assertEqual([word for word in [*words, "\\length", "\\result"] if not self.scope_of(word)], [])

    def test_it_knows_the_numbers(self):
        for number in ("0", "0xFFL", "5L", "1.5", "2e-3"):
            self.assertEqual(self.scope_of(number), "constant.numeric.c0n")


if __name__ == "__main__":
    unittest.main()
