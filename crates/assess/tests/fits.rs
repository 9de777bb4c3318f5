//! Does the call still fit? Each row changes one piece of text, and says what becomes of the calls in the last file.

use sightline_assess::{FileDiff, assess_diff};
use sightline_code::{CodeGraph, Content, Outline};
use sightline_model::Fit::{self, Broken, Fits, Unknown};

type Row = (Fit, &'static str, &'static str);

/// The worst fit among the uses in the last file, once `old` has become `new` in the first.
fn fit_after(files: &[(&str, &str)], old: &str, new: &str) -> Fit {
    let (path, before) = files[0];
    assert!(before.contains(old), "{old}");
    let after = before.replacen(old, new, 1);
    let text = |wanted: &str| {
        let own = files.iter().find(|it| it.0 == wanted)?.1;
        Some(if wanted == path { after.clone() } else { own.to_owned() })
    };
    let contents = files.iter().map(|it| (it.0.to_owned(), Content::from_text(it.0, &text(it.0).unwrap())));
    let graph = CodeGraph::build(contents);
    let outlines = [Outline::of(path, before), Outline::of(path, &after)];
    let diff = FileDiff { path, texts: [Some(before), Some(&after)], outlines: [&outlines[0], &outlines[1]] };
    let uses = assess_diff(&"r".into(), &graph, &[diff], &text).uses;
    uses.iter().filter(|it| it.path == files[files.len() - 1].0).map(|it| it.fit).max().unwrap_or(Fits)
}

fn assert_rows(files: &[(&str, &str)], rows: &[Row]) {
    let found: Vec<Row> = rows.iter().map(|&(_, old, new)| (fit_after(files, old, new), old, new)).collect();
    let wrong: Vec<&Row> = found.iter().filter(|it| !rows.contains(it)).collect();
    assert!(wrong.is_empty(), "these came out otherwise than the table says: {wrong:#?}");
}

#[test]
fn python() {
    let rates = "def postage(grams: int, zone: str = 'a'):\n    return grams, zone\n";
    let quote = "from rates import postage\n\ndef quote():\n    cost, zone = postage(20, zone='b')\n    return cost\n";
    assert_rows(
        &[("rates.py", rates), ("quote.py", quote)],
        &[
            (Broken, "def postage", "def carriage"),
            (Broken, "grams: int,", "grams: int, size: int,"),
            (Broken, ", zone: str = 'a'", ""),
            (Broken, "zone: str", "area: str"),
            (Broken, "(grams: int", "(*, grams: int"),
            (Broken, "grams: int", "grams: str"),
            (Broken, "def postage", "async def postage"),
            (Broken, "return grams, zone", "return grams, zone, 0"),
            (Fits, "'a')", "'a', express=False)"),
            (Fits, "grams: int", "weight: int"),
            (Fits, "zone: str = 'a'", "**options"),
            (Unknown, "grams: int,", "grams: int, size: int,,"),
        ],
    );
}

#[test]
fn python_arguments_that_are_spread_cannot_be_counted() {
    let quote = "from rates import postage\n\ndef quote(parcel):\n    return postage(*parcel)\n";
    let files = [("rates.py", "def postage(grams):\n    return grams\n"), ("quote.py", quote)];
    assert_rows(&files, &[(Unknown, "(grams)", "(grams, zone)")]);
}

#[test]
fn typescript() {
    let rates = "export function postage(grams: number, zone: string): number {\n  return grams;\n}\n";
    let quote = "import { postage } from './rates';\n\nexport const quote = () => postage(20, 'b').toFixed(2);\n";
    assert_rows(
        &[("rates.ts", rates), ("quote.ts", quote)],
        &[
            (Broken, "function postage", "function carriage"),
            (Broken, "export function", "function"),
            (Broken, "zone: string", "zone: string, size: number"),
            (Broken, ", zone: string", ""),
            (Broken, "grams: number", "grams: string"),
            (
                Broken,
                "function postage(grams: number, zone: string): number",
                "async function postage(grams: number, zone: string)",
            ),
            (Fits, "zone: string", "zone: string, size?: number"),
            (Fits, "zone: string", "zone: string, ...rest: number[]"),
            (Fits, "zone: string", "area: string"),
        ],
    );
}

#[test]
fn typescript_fields_bind_production_code_and_not_tests() {
    let rates = "export interface Parcel {\n  grams: number;\n  zone?: string;\n}\n\nexport function postage(parcel: Parcel) {}\n";
    let quote = "import { postage } from './rates';\n\npostage({ grams: 20, zone: 'b' });\n";
    for (path, misfit) in [("quote.ts", Broken), ("quote.test.ts", Unknown)] {
        assert_rows(
            &[("rates.ts", rates), (path, quote)],
            &[
                (misfit, "zone?", "area?"),
                (misfit, "  zone?", "  size: number;\n  zone?"),
                (Fits, "  zone?", "  size?: number;\n  zone?"),
            ],
        );
    }
}

#[test]
fn go() {
    let rates = "package rates\n\nfunc Postage(grams int, zone string) int {\n\treturn grams\n}\n";
    let quote = "package quote\n\nimport \"shop/rates\"\n\nfunc Quote() int {\n\tcost := rates.Postage(20, \"b\")\n\treturn cost\n}\n";
    assert_rows(
        &[("rates/rates.go", rates), ("go.mod", "module shop\n"), ("quote/quote.go", quote)],
        &[
            (Broken, "func Postage", "func Carriage"),
            (Broken, "func Postage", "func postage"),
            (Broken, "zone string", "zone string, size int"),
            (Broken, ", zone string", ""),
            (Broken, "zone string", "zone bool"),
            (Broken, ") int", ") (int, error)"),
            (Fits, "zone string", "zone string, sizes ...int"),
            (Fits, "zone string", "area string"),
        ],
    );
}

#[test]
fn go_within_one_package() {
    let rates =
        "package shop\n\ntype Post struct{}\n\nfunc (Post) Carry(grams int) {}\n\nfunc postage() int { return 1 }\n";
    let quote = "package shop\n\ntype Carrier interface {\n\tCarry(grams int)\n}\n\nvar _ Carrier = Post{}\n\nfunc quote() int { return postage() }\n";
    assert_rows(
        &[("rates.go", rates), ("go.mod", "module shop\n"), ("quote.go", quote)],
        &[
            (Broken, "func postage() int { return 1 }", ""),
            (Broken, "Carry(grams int)", "Carry(grams, size int)"),
            (Broken, "func (Post) Carry(grams int) {}", ""),
            (Fits, "Carry(grams int)", "Carry(weight int)"),
        ],
    );
}

#[test]
fn rust() {
    let rates = "pub fn postage(grams: u32, zone: &str) -> u32 {\n    grams\n}\n";
    let quote = "use crate::rates::postage;\n\npub fn quote() -> u32 {\n    postage(20, \"b\").pow(2)\n}\n";
    assert_rows(
        &[
            ("src/rates.rs", rates),
            ("Cargo.toml", "[package]\nname = \"shop\"\n"),
            ("src/lib.rs", "mod quote;\nmod rates;\n"),
            ("src/quote.rs", quote),
        ],
        &[
            (Broken, "fn postage", "fn carriage"),
            (Broken, "pub fn", "fn"),
            (Broken, "zone: &str", "zone: &str, size: u32"),
            (Broken, "zone: &str", "zone: bool"),
            (Broken, "pub fn", "pub async fn"),
            (Fits, "pub fn", "pub(crate) fn"),
            (Fits, "zone: &str", "area: &str"),
        ],
    );
}

#[test]
fn java() {
    let rates = "package rates;\n\npublic class Rates {\n  public static int postage(int grams, String zone) { return grams; }\n}\n";
    let quote = "package quote;\n\nimport rates.Rates;\n\nclass Quote {\n  int cost() { return Rates.postage(20, \"b\"); }\n}\n";
    assert_rows(
        &[("rates/Rates.java", rates), ("quote/Quote.java", quote)],
        &[
            (Broken, "int postage", "int carriage"),
            (Broken, "public static", "static"),
            (Broken, "public static", "public"),
            (Broken, "String zone", "String zone, int size"),
            (Broken, "String zone", "boolean zone"),
            (Fits, "String zone", "String zone, int... sizes"),
            (Fits, "String zone", "String area"),
        ],
    );
}

#[test]
fn a_java_class_has_to_follow_its_interface() {
    let carrier = "interface Carrier {\n  void carry(int grams);\n}\n";
    let post = "class Post implements Carrier {\n  public void carry(int grams) {}\n}\n";
    assert_rows(
        &[("Carrier.java", carrier), ("Post.java", post)],
        &[
            (Broken, "int grams", "int grams, int size"),
            (Broken, "}\n", "  void track();\n}\n"),
            (Fits, "}\n", "  default void track() {}\n}\n"),
        ],
    );
}

#[test]
fn an_argument_that_lands_on_another_parameter() {
    let rates = "from typing import Optional\n\ndef postage(grams: Optional[int] = None):\n    return grams\n";
    let quote = "from typing import Optional\nfrom rates import postage\n\ndef quote(grams: Optional[int]):\n    postage(grams)\n";
    assert_rows(
        &[("rates.py", rates), ("quote.py", quote)],
        &[
            (Broken, "(grams", "(zone: int, grams"),
            (Unknown, "(grams", "(zone: object, grams"),
            (Unknown, "grams: Optional[int] = None", "weight: int"),
        ],
    );
    let rates =
        "interface Options { zone?: string }\nexport function postage(sizes: Array<number>, options?: Options) {}\n";
    let quote =
        "import { postage } from './rates';\n\nexport const quote = (sizes: Array<number>) => { postage(sizes); };\n";
    assert_rows(&[("rates.ts", rates), ("quote.ts", quote)], &[(Broken, "sizes: Array<number>, ", "")]);
}

#[test]
fn typescript_values_that_are_no_literals() {
    let rates = "export function postage(place: number, extras: object) {}\n";
    let quote = "import { postage } from './rates';\n\nexport const quote = (zones: string[]) => { postage(zones.indexOf('b'), { a: 1 }); };\n";
    assert_rows(
        &[("rates.ts", rates), ("quote.ts", quote)],
        &[(Broken, "place: number", "place: string"), (Broken, "extras: object", "extras: number")],
    );
}

#[test]
fn a_typescript_result_that_becomes_a_promise() {
    let rates = "export function watch() { return () => {}; }\nexport class Sink<T> { next(value: T) {} }\n";
    let uses = [
        (Broken, "class Quote { stop?: () => void; start() { this.stop = watch(); } }"),
        (Broken, "function quote() { const stop: () => void = watch(); }"),
        (Broken, "function quote(): number { return watch(); }"),
        (Unknown, "function quote(): unknown { return watch(); }"),
        (Broken, "function quote<T>(sink: Sink<T>) { sink.next(watch()); }"),
        (Unknown, "class Quote { stop?: unknown; start() { this.stop = watch(); } }"),
        (Unknown, "class Quote { start() { this.stop = watch(); } }"),
        (Unknown, "function quote(sink: Sink<Promise<void>>) { sink.next(watch()); }"),
        (Unknown, "function same<T>(value: T) { return value; }\nfunction quote() { same(watch()); }"),
    ];
    for (fit, code) in uses {
        let quote = format!("import {{ Sink, watch }} from './rates';\n\n{code}\n");
        assert_eq!(
            fit_after(&[("rates.ts", rates), ("quote.ts", &quote)], "function", "async function"),
            fit,
            "{code}"
        );
    }
}

#[test]
fn a_typescript_subclass_has_to_follow_its_base() {
    let carrier = "export class Carrier {\n  close() {}\n  open() {}\n  protected weigh() {}\n}\n";
    let post = "import { Carrier } from './carrier';\n\nexport class Post extends Carrier {\n  protected weigh!: () => void;\n  \
        close() { super.close(); }\n  open() { return later(); }\n}\n";
    assert_rows(
        &[("carrier.ts", carrier), ("post.ts", post)],
        &[(Broken, "close()", "async close()"), (Fits, "open()", "async open()"), (Broken, "protected weigh", "weigh")],
    );
}

#[test]
fn java_overloads_are_told_apart_by_classes_that_are_known() {
    let rates = "import java.io.*;\nimport java.util.*;\n\nclass Parcel {}\nclass Letter extends Parcel {}\nclass Rates {\n  \
        static void send(String it) {}\n  static void send(Parcel it) {}\n  static void send(Letter it) {}\n  static void read(File it) {}\n  \
        static void read(List<File> it) {}\n  static void read(ArrayList<File> it) {}\n}\n";
    let quote = "import java.io.File;\nimport java.util.ArrayList;\n\nclass Quote {\n  \
        void send(String name, Letter letter, File file, ArrayList<File> files) { USE; }\n}\n";
    let rows = [
        (Broken, "send(String it)", "Rates.send(name)"),
        (Unknown, "send(Letter it)", "Rates.send(letter)"),
        (Broken, "read(File it)", "Rates.read(file)"),
        (Unknown, "read(ArrayList<File> it)", "Rates.read(files)"),
    ];
    for (fit, gone, call) in rows {
        let quote = quote.replace("USE", call);
        assert_eq!(fit_after(&[("Rates.java", rates), ("Quote.java", &quote)], gone, "other()"), fit, "{call}");
    }
}

fn rust_fit_after(rates: &str, quote: &str, old: &str, new: &str) -> Fit {
    let files = [
        ("src/rates.rs", rates),
        ("Cargo.toml", "[package]\nname = \"shop\"\n"),
        ("src/lib.rs", "mod quote;\nmod rates;\n"),
        ("src/quote.rs", &format!("use crate::rates;\n\n{quote}\n")),
    ];
    fit_after(&files, old, new)
}

#[test]
fn rust_calls_in_macros() {
    let rates = "pub struct Air;\nimpl Air {\n    pub fn load(grams: u32) -> Air { Air }\n    pub fn cost(&self) -> u32 { 2 }\n}\n\
        pub struct Sea;\nimpl Sea {\n    pub fn load(_: u32) -> Sea { Sea }\n    pub fn cost(self) -> u32 { 1 }\n}\n";
    let quote = "macro_rules! by {\n    ($way:ident, $grams:expr) => {{\n        let way = rates::$way::load($grams);\n        \
        way.cost()\n    }};\n}\n\nfn quote() -> u32 {\n    by!(Air, 1 + 2).min(by!(Sea, 3))\n}";
    assert_eq!(rust_fit_after(rates, quote, "cost(&self)", "price(&self)"), Broken);
    assert_eq!(rust_fit_after(rates, quote, "(_: u32)", "(_: u32, zone: u8)"), Broken);
    assert_eq!(rust_fit_after(rates, quote, "grams: u32", "weight: u32"), Fits);
    let test = "fn check() { assert_eq!(rates::postage(), 1); }";
    assert_eq!(rust_fit_after("pub fn postage() -> u32 { 1 }\n", test, "pub fn", "pub async fn"), Broken);
}

#[test]
fn a_rust_function_that_some_builds_lose() {
    let stub = "#[cfg(not(feature = \"log\"))]\npub fn note() {}\n";
    let rates = format!("#[cfg(feature = \"log\")]\npub fn note() {{}}\n{stub}");
    assert_eq!(rust_fit_after(&rates, "fn quote() { rates::note(); }", stub, ""), Broken);
    assert_eq!(rust_fit_after(&rates, "fn quote() { #[cfg(feature = \"log\")] rates::note(); }", stub, ""), Unknown);
}

#[test]
fn a_rust_call_is_held_against_the_trait_and_not_the_impl() {
    let rates = "pub trait Carrier { fn carry(&self, grams: u32); }\npub struct Post;\n\
        impl Carrier for Post { fn carry(&self, _: u32) {} }\n";
    let quote = "use rates::Carrier;\nfn quote(post: rates::Post) { post.carry(1); }";
    assert_eq!(rust_fit_after(rates, quote, "_: u32", "_: u32, zone: u8"), Fits);
    assert_eq!(rust_fit_after(rates, quote, "grams: u32", "grams: u32, zone: u8"), Broken);
}

#[test]
fn a_go_call_in_every_build_has_to_fit_each_twin() {
    let rates = "package shop\n\nfunc postage(zone string) {}\n";
    let quote = "package shop\n\nfunc quote() { postage(\"b\") }\n";
    let tagged = format!("//go:build !linux\n\n{quote}");
    for (fit, path, quote) in
        [(Broken, "quote.go", quote), (Unknown, "quote_windows.go", quote), (Unknown, "quote.go", &tagged)]
    {
        let files =
            [("rates_linux.go", rates), ("rates_windows.go", rates), ("go.mod", "module shop\n"), (path, quote)];
        assert_rows(&files, &[(fit, "zone string", "zone int"), (Fits, "zone string", "area string")]);
    }
}
