//! Commands and outputs come from anywhere: however mangled, each is still one step.

mod support;

use support::*;

const SOURCE: &str = "def total(é):\n    return é\n\ndef other():\n    return total(1)\n";
const COMMANDS: [(&str, &str); 9] = [
    ("cd ./x/.. && nl -ba a.py | sed -n '2,4p' | head -n 2", "     2\t    return é\n     3\t\n"),
    ("sed -i -E -e '1,+2{s/(é)[a-z]?/\\1&/g}' -e '$a\\é' a.py", ""),
    ("cat <<-EOF >> a.py\n\tx = \"$HOME\" é\n\tEOF\ngit commit -m \"$(cat <<'E'\né\nE\n)\"", "[main 1234abc] é"),
    ("for f in *.py; do grep -rn -A1 'é' $f || echo $'a\\n'; done", "a.py:1:def total(é):\na.py-2-    return é\n9:x"),
    (
        "git stash; git checkout -b é c0; git stash pop; git diff",
        "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1 @@\n-def total(é):\n+é\n",
    ),
    ("printf '%s\\n' é b | tee b.py; mv b.py é/; cp -r é c; rm -rf c", ""),
    (
        "apply_patch <<'E'\n*** Begin Patch\n*** Update File: a.py\n*** Move to: é.py\n@@ def\n-    return é\n+é\n*** End Patch\nE",
        "",
    ),
    (
        "python -c \"open('a.py','w').write(s.replace('é',r'b'))\"; pytest a.py::é",
        "File \"a.py\", line 2\n    return é\n1 failed in 1s",
    ),
    ("cat -n a.py", "     1\tdef é():\n    99\t  pass\n"),
];

fn mangle(random: &mut fastrand::Rng, text: &str) -> String {
    let mut letters: Vec<char> = text.chars().chain([' ']).collect();
    for _ in 0..random.u8(..4) {
        let from = random.usize(..letters.len());
        let to = random.usize(..letters.len());
        match random.bool() && letters.len() > 1 {
            true => _ = letters.remove(from),
            false => letters.insert(to, letters[from]),
        }
    }
    letters.into_iter().collect()
}

#[test]
fn mangled_commands_are_still_steps() {
    let repository = Commits(vec![vec![("a.py", SOURCE)]]);
    for seed in 0..std::env::var("SEEDS").map_or(150, |seeds| seeds.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let step = |_| {
            let (command, output) = COMMANDS[random.usize(..COMMANDS.len())];
            match random.u8(..6) {
                0 => edit("a.py", &mangle(&mut random, "return é"), &mangle(&mut random, SOURCE)),
                _ => sh(&mangle(&mut random, command), &mangle(&mut random, output)),
            }
        };
        let events: Vec<_> = (0..6).map(step).collect();
        for repository in [None, Some(&repository)] {
            assert_eq!(analysed(repository, repository.map(|_| "c0"), &events).steps.len(), 6, "seed {seed}");
        }
    }
}
