//! Files as people save them, each of which must give the records of the clean one.

/// One test per form, which hands its content to `check`.
macro_rules! forms {
    ($($name:ident: $content:expr,)*) => {
        $(#[test]
        fn $name() {
            check($content.into());
        })*
    };
}

mod csv {
    use crate::source::csv_layouts::{CLEAN, RECORDS, TYPES};
    use crate::support::*;

    fn check(content: Vec<u8>) {
        assert_eq!(texts(&read_file("a.csv", &content, TYPES)), RECORDS);
        // The job's names are a help in finding the header, but not needed.
        let untyped = RECORDS.map(|text| text.replace("12", "\"12\"").replace("-3", "\"-3\""));
        assert_eq!(texts(&read_file("a.csv", &content, "")), untyped);
    }

    fn quote_all(line: &str) -> String {
        format!("\"{}\"\n", line.replace(',', "\",\""))
    }

    forms! {
        clean: CLEAN,
        byte_order_mark: format!("\u{feff}{CLEAN}"),
        crlf: CLEAN.replace('\n', "\r\n"),
        cr: CLEAN.replace('\n', "\r"),
        no_final_newline: CLEAN.trim_end(),
        utf_16le: utf16(&CLEAN.replace(',', "\t"), u16::to_le_bytes),
        utf_16be: utf16(CLEAN, u16::to_be_bytes),
        semicolons: CLEAN.replace(',', ";"),
        tabs: CLEAN.replace(',', "\t"),
        pipes: CLEAN.replace(',', "|"),
        sep_line: format!("sep=;\r\n{}", CLEAN.replace(',', ";")),
        sep_line_of_a_rare_kind: format!("\"sep=^\"\n{}", CLEAN.replace(',', "^")),
        title: format!("Delays\n{CLEAN}"),
        padded_title: format!("Delays,,\nExported today,,\n,,\n{CLEAN}"),
        title_with_a_comma: format!("Delays, by city\n\n{CLEAN}"),
        comment: format!("# from the tower, daily\n{CLEAN}"),
        empty_rows: format!("\n{}", CLEAN.replace('\n', "\n\n  \n")),
        rows_of_separators: CLEAN.replace('\n', "\n,,\n"),
        empty_columns: CLEAN.replace('\n', ",,\n"),
        separator_after_each_row: "id,city,delay\n007,Zürich,12,\n008,Oslo,-3,\n",
        spaces_in_the_header: CLEAN.replace("id,city,", " id ,city\u{a0}, "),
        space_after_each_comma: CLEAN.replace(',', ", ").replace("Oslo", "\"Oslo\""),
        all_quoted: CLEAN.lines().map(quote_all).collect::<String>(),
    }

    #[test]
    fn header_in_another_letter_case() {
        let project = Project::with("a.csv", CLEAN.replace("id,city,delay", "ID,City,DELAY"));
        let source = project.source(&format!("path = 'a.csv'\n{TYPES}"));
        assert_eq!(texts(&read_all(&*source, &needs(&["id", "city"]))), RECORDS);
    }

    #[test]
    fn decimal_commas() {
        let expected = [r#"{"n":"a","price":1.5}"#, r#"{"n":"b","price":1234.25}"#];
        for content in ["n;price\na;1,5\nb;1.234,25\n", "n,price\na,\"1,5\"\nb,\"1234,25\"\n"] {
            assert_eq!(texts(&read_file("a.csv", content, "types.price = 'float'")), expected);
        }
    }

    #[test]
    fn quoted_line_breaks() {
        let items = read_file("a.csv", "a,b\r\n\"x\r\ny\",1\r\n", "");
        assert_eq!(texts(&items), [r#"{"a":"x\ny","b":"1"}"#]);
    }

    #[test]
    fn leading_zeros_and_64_bit_ids() {
        let content = "zip,id\n00501,18446744073709551615\n0,-9223372036854775807\n";
        assert_eq!(
            texts(&read_file("a.csv", content, "types.id = 'int'")),
            [
                r#"{"zip":"00501","id":18446744073709551615}"#,
                r#"{"zip":"0","id":-9223372036854775807}"#
            ]
        );
    }
}

mod json {
    use serde_json::{Value, json};

    use crate::source::json_and_lines::RECORDS;
    use crate::support::*;

    fn check(content: Vec<u8>) {
        assert_eq!(texts(&read_file("a.json", content, "split_size = 20")), RECORDS);
    }

    fn lines() -> String {
        RECORDS.join("\n") + "\n"
    }

    fn values() -> [Value; 2] {
        RECORDS.map(|text| serde_json::from_str(text).unwrap())
    }

    fn pretty() -> String {
        values().map(|value| format!("{value:#}\n")).concat()
    }

    forms! {
        clean: lines(),
        byte_order_mark: format!("\u{feff}{}", lines()),
        crlf: lines().replace('\n', "\r\n"),
        cr: lines().replace('\n', "\r"),
        no_final_newline: lines().trim_end().to_owned(),
        empty_lines: format!("\n{}", lines().replace('\n', "\n \t\n\n")),
        utf_16: utf16(&lines(), u16::to_le_bytes),
        array_on_one_line: json!(values()).to_string(),
        array_of_lines: format!("[\n{},\n]\n", RECORDS.join(",\n")),
        pretty_array: format!("\u{feff}{:#}", json!(values())).replace('\n', "\r\n"),
        pretty_objects: pretty(),
        pretty_objects_in_utf_16: utf16(&pretty(), u16::to_be_bytes),
    }
}
