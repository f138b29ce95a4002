use super::decode;

#[test]
fn a_byte_order_mark_decides_and_is_dropped() {
    let files: [&[u8]; 4] = [
        b"\xc2\xb5\r\n",
        b"\xef\xbb\xbf\xc2\xb5\r\n",
        b"\xff\xfe\xb5\0\r\0\n\0",
        b"\xfe\xff\0\xb5\0\r\0\n",
    ];
    for bytes in files {
        assert_eq!(decode(bytes).unwrap(), "µ\r\n");
    }
}

#[test]
fn malformed_bytes_are_an_error_with_their_place() {
    for end in ["\n", "\r", "\r\n"] {
        let error = decode(&[format!("a{end}{end}é ").as_bytes(), b"\xb5m"].concat()).unwrap_err();
        assert_eq!(error.to_string(), "line 3, column 3 is not UTF-8; save the file as UTF-8");
        assert!(error.into_lossy().ends_with("é \u{fffd}m"));
    }
    let cut_short = decode(b"\xff\xfea\0b").unwrap_err();
    assert!(cut_short.to_string().starts_with("line 1, column 2 is not UTF-16LE"));
}

#[test]
fn joined_files_lose_each_of_their_marks() {
    let joined = "\u{feff}\u{feff}a\n\u{feff}b\r\u{feff}c\u{feff}";
    assert_eq!(decode(joined.as_bytes()).unwrap(), "a\nb\rc\u{feff}");
}
