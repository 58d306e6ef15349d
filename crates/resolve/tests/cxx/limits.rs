use std::sync::atomic::Ordering;

use symtrail_facts::{Depth, FileId, Language, Program, Resolution, Unit};
use symtrail_resolve::Resolver;
use symtrail_resolve::testing::MemoryProgram;

fn overloads(count: usize) -> MemoryProgram {
    let line =
        |n| format!("struct T{n} {{}}; void put(T{n} t); void use{n}(T{n} t) {{ put(t); }}\n");
    let text: String = (0..count).map(line).collect();
    MemoryProgram::from_fixture(&format!("//= a.cpp\n{text}"), symtrail_cxx::analyse)
}

fn resolve_all(resolver: &Resolver, program: &MemoryProgram) -> Vec<Option<Resolution>> {
    let (file, text) = (FileId(0), program.text(FileId(0)));
    let analysis = symtrail_cxx::analyse(&text, Language::Cxx, Depth::Full);
    let all: Vec<_> = (0..analysis.occurrences.len()).collect();
    resolver.resolve(program, Unit { file, text: &text, analysis: &analysis }, &all)
}

#[test]
fn ten_times_the_overloads_take_about_ten_times_the_steps() {
    let [few, many] = [100, 1000].map(|count| {
        let program = overloads(count);
        let all = resolve_all(&Resolver::default(), &program);
        let calls = all.iter().flatten().filter(|it| it.symbol == "put").skip(1).step_by(2);
        let lines: Vec<_> =
            calls.map(|it| (it.target.position.line as usize, it.certain)).collect();
        assert_eq!(lines, (1..=count).map(|line| (line, true)).collect::<Vec<_>>());
        program.checks.load(Ordering::Relaxed)
    });
    assert!(many <= 11 * few, "{few} and {many}");
}

#[test]
fn an_interrupted_resolver_stops_and_keeps_nothing_partial() {
    let (mut program, resolver) = (overloads(30), Resolver::default());
    let whole = resolve_all(&Resolver::default(), &program);
    for limit in [0, 7, 50] {
        program.checks.store(0, Ordering::Relaxed);
        program.interrupts_after = Some(limit);
        let cut = resolve_all(&resolver, &program);
        let answered = cut.iter().flatten().count();
        assert!(answered <= limit && cut[..answered] == whole[..answered]);
        assert_eq!(program.checks.load(Ordering::Relaxed), limit + 1);
    }
    program.interrupts_after = None;
    assert_eq!(resolve_all(&resolver, &program), whole);
}
