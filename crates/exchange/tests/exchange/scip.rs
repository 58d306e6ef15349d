use protobuf::Message;
use scip::types;
use symtrail_exchange::scip::{Document, Error, Mark, Reader, Writer, describe, global_symbol};
use symtrail_facts::text::Position;
use symtrail_facts::{Kind, Language, Role};

const TOTAL: &str = "tool npm shop 1.0 src/`cart.ts`/Cart#total().";

fn encode(text: &str, occurrences: &[(&[i32], &str)]) -> Vec<u8> {
    let occurrences = occurrences.iter().map(|(range, symbol)| types::Occurrence {
        range: range.to_vec(),
        symbol: symbol.to_string(),
        ..Default::default()
    });
    let document = types::Document {
        relative_path: ".\\src\\cart.ts".into(),
        text: text.into(),
        occurrences: occurrences.collect(),
        ..Default::default()
    };
    let metadata = Some(types::Metadata::default()).into();
    let index = types::Index { metadata, documents: vec![document], ..Default::default() };
    index.write_to_bytes().unwrap()
}

fn read(mut bytes: &[u8]) -> Result<Vec<Document>, Error> {
    let mut reader = Reader::new(&mut bytes)?;
    std::iter::from_fn(|| reader.next_document().transpose()).collect()
}

fn words<'a>(occurrences: &[(&[i32], &str)], text: &'a str) -> Option<Vec<&'a str>> {
    let documents = read(&encode("", occurrences)).unwrap();
    Some(documents[0].locate(text)?.iter().map(|found| found.span.of(text)).collect())
}

#[test]
fn the_unit_of_columns_is_found_when_the_index_does_not_say() {
    let text = "'😀é'; total()";
    for start in [10, 7, 6] {
        assert_eq!(words(&[(&[0, start, start + 5], TOTAL)], text), Some(vec!["total"]), "{start}");
    }
}

#[test]
fn a_byte_order_mark_may_have_taken_columns() {
    for start in [0, 1, 3] {
        assert_eq!(words(&[(&[0, start, start + 5], TOTAL)], "total()"), Some(vec!["total"]));
    }
}

#[test]
fn a_changed_text_does_not_match() {
    let occurrences: &[(&[i32], &str)] = &[(&[1, 2, 7], TOTAL)];
    assert_eq!(words(occurrences, "\nc.total()"), Some(vec!["total"]));
    for changed in ["c.total()", "\n\nc.total()", "\ncart.total()", "\nc.totals()", "\nc.count()"] {
        assert_eq!(words(occurrences, changed), None, "{changed:?}");
    }
}

#[test]
fn a_text_in_the_index_must_be_the_same_but_for_line_ends() {
    let documents = read(&encode("total();\r\n", &[(&[0, 0, 5], TOTAL)])).unwrap();
    assert!(documents[0].locate("total();\n").is_some());
    assert!(documents[0].locate("total(1);\n").is_none());
}

#[test]
fn ranges_that_are_no_names_are_passed_over() {
    let odd: [&[i32]; 6] = [&[], &[0, 0, 0], &[0, 0, 9, 1], &[-1, 0, 2], &[0, 4, 2], &[0, 0, 0, 5]];
    assert_eq!(words(&odd.map(|range| (range, TOTAL)), "total"), Some(vec!["total"]));
}

#[test]
fn the_symbol_that_is_spelled_comes_before_its_rivals() {
    let bytes = encode("", &[(&[0, 0, 5], "tool . . . other()."), (&[0, 0, 5], TOTAL)]);
    assert_eq!(read(&bytes).unwrap()[0].locate("total").unwrap()[0].symbol, TOTAL);
}

#[test]
fn other_files_and_cut_ones_are_refused() {
    for other in ["", "{\"id\": 1}", "\nint main(void);\n", "\x1f\u{8b}"] {
        assert!(matches!(read(other.as_bytes()), Err(Error::NotScip)), "{other:?}");
    }
    let whole = encode("", &[(&[0, 0, 5], TOTAL)]);
    assert_eq!(read(&whole).unwrap()[0].path(), "src/cart.ts");
    for cut in 3..whole.len() {
        assert!(matches!(read(&whole[..cut]), Err(Error::Damaged { .. })), "{cut}");
    }
    assert!(matches!(read(b"\n\0\x12\xff\xff\xff\xff\x07"), Err(Error::TooLarge(_))));
}

#[test]
fn what_is_written_is_one_message_with_valid_symbols() {
    let symbol = global_symbol("my shop", 7, &["shop", "Cart", "operator +"], Kind::Method);
    assert_eq!(symbol, "symtrail . my  shop . 0000000000000007:shop/Cart#`operator +`().");
    assert_eq!(describe(&symbol).unwrap().path, ["Cart", "operator +"]);
    let (position, name) = (Position { line: 2, column: 3 }, "operator +".into());
    let mark =
        Mark { position, length: 8, symbol, name, kind: Kind::Method, role: Role::Definition };
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, "file:///shop", "1").unwrap();
    writer.document("a.cpp", Language::Cxx, &[mark]).unwrap();
    writer.document("b.cpp", Language::Cxx, &[]).unwrap();
    let index = types::Index::parse_from_bytes(&bytes).unwrap();
    assert_eq!((index.documents.len(), &*index.metadata.project_root), (2, "file:///shop"));
    let document = &index.documents[0];
    assert_eq!(document.occurrences[0].range, [1, 2, 10]);
    assert_eq!(document.occurrences[0].symbol_roles, 1);
    assert_eq!(document.symbols[0].display_name, "operator +");
}

#[test]
fn the_range_of_a_renamed_import_is_cut_to_the_name() {
    let occurrences: &[(&[i32], &str)] = &[(&[0, 7, 21], TOTAL)];
    assert_eq!(words(occurrences, "import total as total"), Some(vec!["total"]));
    assert_eq!(words(occurrences, "import count as total"), None);
}
