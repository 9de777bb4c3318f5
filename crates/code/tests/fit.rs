//! Whether calls still fit in the languages that the end-to-end tests have no compiler for.

#[allow(dead_code, reason = "shared with the other tests")]
mod support;

use sightline_code::{Content, Standing};
use support::*;

/// How the calls stand once `old` has become `new` wherever it is written: `fits`, `broken` or `unknown`.
fn standings(fixture: &str, old: &str, new: &str) -> String {
    let graph = graph(&fixture.replace(old, new));
    let edited = files(fixture).into_iter().filter(|(_, text)| text.contains(old));
    let earlier = edited.map(|(path, text)| (path.clone(), Some(Content::from_text(&path, &text))));
    let word = |standing: &Standing| match standing {
        Standing::Fits => "fits",
        Standing::Broken(_) => "broken",
        Standing::Unknown => "unknown",
    };
    Vec::from_iter(
        graph
            .uses_in(&graph.compare(earlier.collect(), sightline_code::Interest::All))
            .iter()
            .map(|it| word(&it.standing)),
    )
    .join(" ")
}

fn check(fixture: &str, old: &str, cases: &[(&str, &str)]) {
    for (new, expected) in cases {
        assert_eq!(standings(fixture, old, new), *expected, "{new}");
    }
}

#[test]
fn c_sharp() {
    let fixture = "--- Rates.cs\nstatic class Rates { public static int Postage(this Parcel parcel, int grams) => 1; }\n\
        --- Use.cs\nclass Parcel { void Use() {\nthis.Postage(grams: 1);\nRates.Postage(this, 1); } }";
    check(
        fixture,
        "int grams)",
        &[
            ("int grams, int zone)", "broken broken"),
            ("int grams, int zone = 1)", "fits fits"),
            ("int weight)", "broken fits"),
            ("string grams)", "broken broken"),
            ("int grams, params int[] more)", "fits fits"),
        ],
    );
    check(
        fixture,
        "public static int Postage",
        &[("static int Postage", "broken broken"), ("public static int Fee", "broken broken")],
    );
}

#[test]
fn kotlin_and_java() {
    let fixture = "--- Rates.kt\nfun postage(grams: Int, done: Runnable) = 1\n\
        --- Use.java\nclass Use { void use() { RatesKt.postage(1, null); } }\n--- Use.kt\nfun use() = postage(1) { }";
    check(
        fixture,
        "grams: Int,",
        &[
            ("grams: Int, zone: Int,", "broken broken"),
            ("grams: Int, zone: Int = 1,", "broken fits"),
            ("grams: String,", "broken broken"),
        ],
    );
    check(fixture, "fun postage", &[("fun fee", "broken broken"), ("private fun postage", "broken broken")]);
    let from_kotlin = "--- Rates.java\nclass Rates { static int postage(int grams) { return 1; } }\n--- Use.kt\nfun use() = Rates.postage(1)";
    check(from_kotlin, "int grams", &[("int grams, int zone", "broken"), ("int weight", "fits")]);
}

#[test]
fn php() {
    let fixture = "--- Rates.php\n<?php class Rates { public function postage($grams) {} }\n\
        --- use.php\n<?php function go(Rates $rates) {\n$rates->postage(1);\n$rates->postage(grams: 1); }";
    check(
        fixture,
        "($grams)",
        &[("($grams, $zone)", "broken broken"), ("($grams, $zone = 1)", "fits fits"), ("()", "unknown broken")],
    );
    check(
        fixture,
        "public function postage",
        &[("private function postage", "broken broken"), ("function fee", "broken broken")],
    );
}

#[test]
fn c_and_cpp() {
    let in_c = "--- rates.h\nint postage(int grams);\n--- rates.c\nint postage(int grams) { return 1; }\n--- use.c\nvoid use() { postage(1); }";
    check(
        in_c,
        "int postage(int grams)",
        &[
            ("int postage(int grams, int zone)", "broken"),
            ("int postage(int weight)", "fits"),
            ("int fee(int grams)", "broken"),
        ],
    );
    let in_cpp = "--- rates.h\nstruct Rates { int postage(int grams /**/); };\n--- rates.cc\nint Rates::postage(int grams /**/) { return 1; }\n\
        --- use.cc\nvoid use(Rates* rates) { rates->postage(1); }";
    check(in_cpp, "/**/", &[(", int zone", "broken"), (", int zone = 1", "fits")]);
}

#[test]
fn a_component_is_judged_if_its_script_is_typescript() {
    let component = "import { money } from './money'</script><p>{{ money(1) }}</p>";
    let fixture = format!(
        "--- money.ts\nexport function money(cents: number) {{}}\n\
         --- a.vue\n<script setup lang=\"ts\">{component}\n--- b.vue\n<script setup>{component}"
    );
    check(&fixture, "cents: number", &[("cents: number, unit: string", "broken fits unknown fits")]);
}

#[test]
fn a_task_takes_the_arguments_of_its_delay() {
    let fixture = "--- jobs.py\n@task\ndef bill(order): ...\n--- use.py\nfrom jobs import bill\nbill.delay(1)\nbill.apply_async([1])";
    check(fixture, "(order)", &[("(order, tax)", "fits broken unknown")]);
}

#[test]
fn an_argument_stays_behind_when_its_parameter_changes_type() {
    let go = "--- rates.go\npackage shop\nfunc Postage(zone string) int { return 1 }\n\
        --- parcel.go\npackage shop\ntype Parcel struct { Zone string }\n\
        --- use.go\npackage shop\nimport \"os\"\nfunc use(p Parcel) {\nPostage(p.Zone)\nPostage(os.Getenv(\"ZONE\")) }";
    check(
        go,
        "zone string",
        &[("zone int", "broken broken"), ("zone []string", "broken broken"), ("zone any", "unknown unknown")],
    );
    // The field follows the parameter.
    check(go, "one string", &[("one int", "unknown broken")]);

    let python = "--- rates.py\ndef postage(zone: str): ...\n--- parcel.py\nclass Parcel:\n    zone: str\n\
        --- use.py\nfrom rates import postage\nfrom parcel import Parcel\nimport library\n\
        def use(parcel: Parcel):\n    postage(parcel.zone)\n    postage(library.zone())";
    // The old annotation may have been the mistake.
    check(python, "(zone: str)", &[("(zone: int)", "fits broken unknown")]);
    check(python, "zone: str", &[("zone: int", "fits unknown unknown")]);

    let java = "--- Rates.java\nclass Rates { static void add(long[] all) {}\nstatic void add(long one) {} }\n\
        --- Use.java\nclass Use { long id; void use() { Rates.add(this.id); } }";
    check(java, "static void add(long one) {}", &[("", "broken")]);
}

#[test]
fn a_result_is_handed_on_as_what_it_was() {
    let python = "--- rates.py\ndef postage() -> tuple[int, str]: ...\n\
        --- use.py\nimport rates\ndef typed() -> tuple[int, str]:\n    return rates.postage()\n\
        def untyped():\n    return rates.postage()\ndef unpacks():\n    cost, zone = rates.postage()";
    check(python, "def postage", &[("async def postage", "broken unknown broken")]);
    check(python, "postage() -> tuple[int, str]", &[("postage() -> tuple[int, str, int]", "broken unknown broken")]);

    let typescript = "--- rates.ts\nexport function postage(): number { return 1 }\n\
        --- use.ts\nimport * as rates from './rates'\nfunction show(cost: number) {}\n\
        function plain(): number {\nreturn rates.postage() }\nasync function later(): Promise<number> {\nreturn rates.postage() }\n\
        show(rates.postage())\nPromise.all([rates.postage()])";
    let cases = [("async function postage(): Promise<number>", "broken unknown broken unknown")];
    check(typescript, "function postage(): number", &cases);
}

#[test]
fn an_override_falls_out_of_step() {
    let python = "--- base.py\nclass Carrier:\n    def quote(self, grams: int): ...\n\
        --- post.py\nfrom base import Carrier\nclass Post(Carrier):\n    def quote(self, weight: int): ...\n\
        class Untyped(Carrier):\n    def quote(self, mass): ...";
    check(python, "grams: int", &[("grams: int, zone: int = 1", "broken"), ("*args, **kwargs", ""), ("size: int", "")]);
    check(python, "weight: int", &[("weight: int, zone: int", "broken"), ("weight: int, zone: int = 1", "")]);

    let typescript = "--- base.ts\nexport class Carrier { protected quote(): void {} }\n\
        --- post.ts\nimport { Carrier } from './base'\nclass Post extends Carrier {\nprotected  quote(): void {} }";
    let cases = [("quote(): void", "broken"), ("protected async quote(): Promise<void>", "broken")];
    check(typescript, "protected quote(): void", &cases);
    check(typescript, "protected quote()", &[("protected quote(zone?: number)", "")]);
}

#[test]
fn a_moved_call_is_not_taken_for_a_call_of_a_namesake() {
    let rust = "--- Cargo.toml\n[package]\nname = \"shop\"\n--- src/lib.rs\nuse bytes::Buffer;\nstruct Cart;\n\
        impl Cart { fn new() -> Cart { Cart } }\nfn cart() { Cart::new(); }\nfn buffer() { Buffer::new(); }";
    check(
        rust,
        "fn buffer() { Buffer::new(); }",
        &[("mod inner { use super::*; fn buffer() { Buffer::new(); } }", "")],
    );
}

#[test]
fn a_change_that_its_callers_follow_or_allow_for_breaks_nothing() {
    let spread = "--- all.go\npackage shop\nfunc All(zones ...string) {}\nfunc use(zones []string) { All(zones...) }";
    let followed = "zones []string) {}\nfunc use(zones []string) { All(zones) }";
    check(spread, "zones ...string) {}\nfunc use(zones []string) { All(zones...) }", &[(followed, "unknown")]);

    let generated = "--- rates.go\npackage shop\nfunc Postage(zone string) {}\nfunc use(p Parcel) { Postage(p.Zone) }\n\
        --- parcel.pb.go\n// Code generated by protoc. DO NOT EDIT.\npackage shop\ntype Parcel struct { Zone string }";
    check(generated, "one string", &[("one int", "unknown")]);

    let rest = "--- rates.ts\nfunction postage(zone: string) {}\npostage('north')";
    check(rest, "zone: string", &[("...zones: string[]", "unknown"), ("zones: string[]", "broken")]);

    let awaitable = "--- rates.py\ndef postage() -> Awaitable[int]: ...\n\
        def use() -> Awaitable[int]:\n    return postage()";
    check(awaitable, "def postage() -> Awaitable[int]", &[("async def postage() -> int", "unknown")]);

    let reassigned = "--- rates.py\ndef postage(zones: str): ...\n\
        def use(text: str):\n    text = text.split()\n    postage(text)";
    check(reassigned, "zones: str", &[("zones: list[str]", "unknown")]);
}

#[test]
fn a_decorator_may_supply_arguments() {
    let task =
        "--- jobs.py\n@shared_task(bind=True)\ndef mail(self, to): ...\ndef use():\n    mail.delay(1)\n    mail(1)";
    check(task, "to)", &[("to, copy)", "broken broken"), ("to, copy=None)", "fits fits"), ("address)", "fits fits")]);
    let command = "--- run.py\n@pass_context\ndef sync(context, to): ...\ndef use():\n    sync(1)";
    check(command, "to)", &[("address)", "unknown")]);
    let thunk = "--- a.ts\nconst load = createAsyncThunk('a', (id: string) => {});\nfunction use() { load('1') }";
    check(thunk, "id: string", &[("id: string, api", "unknown")]);
}

#[test]
fn a_literal_chooses_among_overloads_of_c_plus_plus() {
    let fixture = "--- a.cc\nvoid put(int count, int size = 1) {}\nvoid put(const std::string& title) {}\n\
        void use() {\nput(\"x\");\nput(1); }";
    check(fixture, "int size = 1", &[("int size", "unknown broken")]);
    let graph = graph(fixture);
    let callee_lines: Vec<u32> = graph.named("use")[0].outgoing().iter().map(|link| link.other.lines().0).collect();
    assert_eq!(callee_lines, [2, 1]);
}

#[test]
fn a_receiver_that_may_be_null_is_judged_by_its_other_type() {
    let typescript = "--- cart.ts\nclass Cart { total(tax: number) {} }\n\
        function use(cart: Cart | null, other?: Cart | undefined) {\ncart?.total(1)\nif (other) other.total(1) }";
    check(typescript, "tax: number", &[("tax: number, zone: string", "broken broken")]);
    check(typescript, "{ total", &[("{ sum", "broken broken")]);
    let python = "--- cart.py\nclass Cart:\n    def total(self, tax): ...\n\
        def use(cart: Cart | None, other: Optional[Cart]):\n    cart.total(1)\n    other.total(1)";
    check(python, "self, tax", &[("self, tax, zone", "broken broken")]);
    check(python, "def total", &[("def sum", "broken broken")]);
}

#[test]
fn a_method_that_is_gone_may_be_in_a_subclass_but_not_in_a_stranger() {
    let stack = "--- stack.py\nclass Stack:\n    def push(self): pass\n    def fill(self):\n        self.push()\n\
        --- other.py\nimport stack\nclass Door:\n    def push(self): ...";
    check(stack, "def push(self): pass", &[("", "broken")]);
    check(&format!("{stack}\nclass Tray(stack.Stack): ..."), "def push(self): pass", &[("", "broken")]);
    let stack = stack.replace("import stack", "import stack\nclass Tray(stack.Stack): ...");
    for base in ["stack.Stack", "stack.Stack[int]", "Tray"] {
        check(&stack.replace("Door", &format!("Door({base})")), "def push(self): pass", &[("", "unknown")]);
    }
}

#[test]
fn a_bare_decorator_is_a_call_with_one_argument() {
    let plain = "--- a.py\ndef logged(work): ...\n@logged\ndef pay(): ...";
    check(plain, "(work)", &[("(work, level)", "broken"), ("(work, level=1)", "fits"), ("()", "broken")]);
    let in_class = "--- a.py\nclass Till:\n    def logged(work): ...\n    #later\n    def pay(self): ...";
    check(in_class, "(work): ...\n    #later", &[("(work, level=1): ...\n    @logged", "fits")]);
}

#[test]
fn an_implementation_keeps_a_type_that_its_interface_gave_up() {
    let java = "--- Carrier.java\ninterface Carrier { void send(String zone); }\n\
        --- Post.java\nclass Post implements Carrier { public void send(String to) {} }";
    check(java, "String zone", &[("int zone", "broken"), ("String area", ""), ("T zone", "")]);
    check(java, "{ void send", &[("{ boolean send", "broken")]);
    let typescript = "--- carrier.ts\nexport class Carrier { send(zone: string) {} }\n\
        --- post.ts\nimport { Carrier } from './carrier'\nclass Post extends Carrier { send(to: string) {} }";
    check(typescript, "zone: string", &[("zone: number", "broken"), ("...zones: string[]", "")]);
    check(typescript, "send(zone", &[("private send(zone", "broken")]);
}

#[test]
fn a_promise_is_no_function() {
    let fixture = "--- a.ts\nfunction pricer() { return () => 1 }\nfunction run(work: () => number) {}\n\
        pricer()()\nrun(pricer())";
    check(fixture, "function pricer", &[("async function pricer", "broken broken")]);
}

#[test]
fn a_function_that_is_a_fallback_is_missed_when_it_goes() {
    let fixture = "--- a.ts\nfunction plain() {}\nfunction use(own: any) {\n\
        const one = own ?? plain\nconst other = own ? own : plain }";
    check(fixture, "function plain() {}", &[("", "broken broken")]);
}
