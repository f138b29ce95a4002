//! Tables of text, as users save them.

use cyclane_accel::data::table::{TableError, TextTable, matrix};
use ndarray::{Array2, array};

fn read(text: impl AsRef<[u8]>) -> Result<Array2<f64>, TableError> {
    matrix(text.as_ref(), 3, &[])
}

#[track_caller]
fn assert_says<T>(result: Result<T, TableError>, words: &str) {
    let message = result.err().expect("it must be refused").to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

#[test]
fn a_matrix_reads_alike_however_it_was_saved() {
    let expected = array![[1.0, -2.5, 300.0], [0.0, 0.5, 6.0]];
    for form in [
        "1,-2.5,3e2\n0,.5,6",
        "\u{feff}1,-2.5,3e2\r\n0,0.5,6\r\n",
        "My inputs\n\na,b,c\n1, -2.5, 300\n,,\n\n0,0.5,6,\n\n",
        "x1;x2;x3\r1;-2.5;300\r0;0.5;6\r",
        "sep=;\nRun 3, again\na;b;c\n1;−2,5;300\n0;0,500;6\n;;\n",
        "1\t-2,5\t300\n0\t0,5\t6\n",
        "1,\"-2,5\",300\n0,\"0,5\",6\n",
        "1,\t-2.5,\t300\n# a note, of 2; words\n0, \"0.5\",\t6\n# 2 rows",
        "\"1\"\t\"-2.5\"\t\"300\"\n0\t+0.5\t6\n",
        "# 2 rows\n 1.0e+00  -2.5e+00  3.0e+02\n 0.0e+00   5.0e-01  6.0e+00\n",
        "\"length\n(m)\",b,c\n1,-2.5,300\n0,0.5,6\n",
        ",a,b,c\n0,1,-2.5,300\n1,0,0.5,6\n",
        ",a,b,c\n,m,kg\n0,1,-2.5,300\n1,0,0.5,6\n",
        "a,kind,b,c\n1,setosa,-2.5,300\n0,virginica,0.5,6\n",
        ",0,1,2\n7,1,-2.5,300\n3,0,0.5,6\n",
        "\"\",\"a\",\"b\",\"c\"\n2024-01-01 00:00,1,-2.5,300\n\"x; y\",0,0.5,6\n",
        ",Unnamed: 0,a,b,c\n0,0,1,-2.5,300\n1,1,0,0.5,6\n",
        "0,1,2\n1.0,-2.5,300.0\n0.0,0.5,6.0\n",
    ] {
        assert_eq!(read(form).expect(form), expected, "{form:?}");
    }
    let utf16 = "\u{feff}1\t-2.5\t300\r\n0\t.5\t6".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(read(Vec::from_iter(utf16)).unwrap(), expected);
    assert_eq!(read(b"\xb5m,b,c\n1,-2.5,300\n0,0.5,6").unwrap(), expected);
}

#[test]
fn a_bad_matrix_is_refused_with_the_place() {
    assert_says(read("1,2,3\n4,5\n"), "line 2 has 2 values");
    assert_says(read("1,2,3\n4,,6\n"), "line 2 has \"\" for column 2");
    assert_says(read("#N/A,2,3\n4,5,6\n"), "line 1 has \"#N/A\"");
    assert_says(read("#N/A,2,3,0\n4,5,6,1\n"), "line 1 has \"#N/A\"");
    assert_says(read(",2,3\n4,5,6\n"), "line 1 has \"\" for column 1");
    assert_says(read("a,b,c\r\n\r\n# note\r\n4,x,6\n"), "line 4 has \"x\" for b");
    assert_says(read(b"4,5\xb5,6"), "for column 2");
    assert_says(read(",a,b,c\n\"x,1,2,3\n\"y,4,5,6\n"), "line 2 has a quote");
}

#[test]
fn a_mark_that_may_group_thousands_is_not_guessed() {
    assert_says(read("1,500;2;3\n"), "line 1 has \"1,500\"");
    assert_says(read("1.500;2,5;3\n"), "line 1 has \"1.500\"");
    assert_says(read("1.500,5;2,5;3\n"), "line 1 has \"1.500,5\"");
    assert_eq!(read("1,500;2;3\n0,25;0;0").unwrap()[[0, 0]], 1.5);
    assert_eq!(read("1.500;2;3\n").unwrap()[[0, 0]], 1.5);
}

#[test]
fn a_line_that_counts_the_columns_is_refused_where_it_may_be_a_row() {
    for form in ["0,1,2\n4,5,6", "1,2,3,4\n0,0,7,1", "1,2,3,4\n.5,.5,.5,.5", "1;2;3\n4;5,5;6"] {
        assert!(matches!(read(form), Err(TableError::AmbiguousHeader(1))), "{form:?}");
    }
    for form in ["1,2,3\n4,5,6", "0,1\n4,5", "1.0,2,3,4\n.5,.5,.5,.5", "a,b,c,d\n1,2,3,4\n0,0,0,0"]
    {
        assert_eq!(read(form).expect(form).nrows(), 2, "{form:?}");
    }
    assert_eq!(read("1,2,3,4").unwrap().nrows(), 1);
}

#[test]
fn names_choose_the_columns() {
    let read = |bytes: &[u8], names: [&str; 2]| matrix(bytes, 2, &names.map(String::from));
    for form in ["b,note,a\n2,x,1", "B,A\n2,1", "B,A\nkg,m\n2,1", "A,b,a\n7,2,1", "x,y\n1,2"] {
        assert_eq!(read(form.as_bytes(), ["a", "b"]).expect(form), array![[1.0, 2.0]], "{form:?}");
    }
    assert_says(read(b"a,b,a\n1,2,3", ["a", "b"]), "has a twice");
    assert_says(read(b"b,\xb5\n2,1", ["µ", "b"]), "line 1, column 3 is not UTF-8");
}

#[test]
fn whole_numbers_are_read_below_a_known_header() {
    let read = |text: &str| -> Result<Vec<i64>, TableError> {
        let table = TextTable::with_header(text.as_bytes(), &["cell", "word"])?;
        let column = table.column(&["word", "words"])?.expect("the header has it");
        table.rows().map(|row| table.integer(&row?, column)).collect()
    };
    for form in [
        "cell,word\n1,12\n2,-3",
        "\"Levels,120\n# cell, then word\nCELL ; Words ; note\n1;12,0;\"a\nb\"\n;;\n2;-3",
        "# cell word\n 1  1.2e+01\n 2 -3.0",
        "#cell,word,note\n1,12,a;b\n2,-3,c;d",
    ] {
        assert_eq!(read(form).expect(form), [12, -3], "{form:?}");
    }
    assert_says(read("1,12"), "no header that names cell and word");
    assert_says(read("cell,word,words\n1,1,1"), "has word twice");
    assert_says(read("cell,word\n1,12,3"), "line 2 has 3 values");
    for cell in ["12.000", "12,000", "1.5", "", "1e30"] {
        assert_says(read(&format!("cell;word\n1;{cell}")), "for word; write a whole number");
    }
}
