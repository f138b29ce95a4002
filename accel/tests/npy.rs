//! Reading and writing `.npy` files. The files are laid out byte by byte, as NumPy's format says.

use std::fs;

use cyclane_accel::data::npy::{self, Error, Reader};
use insta::assert_snapshot;
use ndarray::{Array2, ArrayD, Dimension, Ix1, Ix2, Slice, array};
use ndarray_npy::WriteNpyExt;
use num_complex::Complex64;

fn with_header(text: &str, data: &[u8]) -> Vec<u8> {
    let length = (text.len() as u16 + 1).to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], text.as_bytes(), b"\n", data].concat()
}

fn file(dtype: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}, }}");
    with_header(&text, data)
}

/// Reads `bytes` from a file. An error becomes its message, with the file called `x.npy`.
fn read<D: Dimension, T>(
    bytes: &[u8],
    how: fn(Reader<D>) -> Result<T, Error>,
) -> Result<T, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npy");
    fs::write(&path, bytes).unwrap();
    let message = |error: Error| error.to_string().replace(path.to_str().unwrap(), "x.npy");
    Reader::open(&path).and_then(how).map_err(message)
}

fn refusal(bytes: &[u8]) -> String {
    read(bytes, Reader::<Ix1>::integers).unwrap_err()
}

#[test]
fn every_dtype_is_widened_from_either_byte_order() {
    let cases: [(&str, &[&[u8]], f64, f64); 13] = [
        ("u1", &[&[254]], 254.0, 0.0),
        ("u2", &[&65_534_u16.to_le_bytes()], 65_534.0, 0.0),
        ("u4", &[&4_000_000_000_u32.to_le_bytes()], 4e9, 0.0),
        ("u8", &[&10_u64.pow(19).to_le_bytes()], 1e19, 0.0),
        ("i1", &[&[254]], -2.0, 0.0),
        ("i2", &[&(-300_i16).to_le_bytes()], -300.0, 0.0),
        ("i4", &[&(-70_000_i32).to_le_bytes()], -7e4, 0.0),
        ("i8", &[&(-5_000_000_000_i64).to_le_bytes()], -5e9, 0.0),
        ("f2", &[&0xbe00_u16.to_le_bytes()], -1.5, 0.0),
        ("f4", &[&0.75_f32.to_le_bytes()], 0.75, 0.0),
        ("f8", &[&0.1_f64.to_le_bytes()], 0.1, 0.0),
        ("c8", &[&1_f32.to_le_bytes(), &2_f32.to_le_bytes()], 1.0, 2.0),
        ("c16", &[&0.1_f64.to_le_bytes(), &0.2_f64.to_le_bytes()], 0.1, 0.2),
    ];
    for (kind, parts, re, im) in cases {
        let swapped = parts.iter().flat_map(|part| part.iter().rev().copied());
        for (order, data) in [('<', parts.concat()), ('>', swapped.collect())] {
            let bytes = file(&format!("{order}{kind}"), "(1,)", &data);
            let expected = array![Complex64::new(re, im)];
            assert_eq!(read(&bytes, Reader::complex), Ok(expected), "{order}{kind}");
        }
    }
}

#[test]
fn both_orders_of_axes_are_read() {
    let data = [1, 2, 3, 4, 5, 6];
    let c = file("|u1", "(2, 3)", &data);
    let fortran = with_header("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3)}", &data);
    assert_eq!(read(&c, Reader::integers), Ok(array![[1, 2, 3], [4, 5, 6]]));
    assert_eq!(read(&fortran, Reader::integers), Ok(array![[1, 3, 5], [2, 4, 6]]));
}

#[test]
fn a_written_array_is_complex128_and_reads_back() {
    let array = Array2::from_shape_fn((3, 5000), |(r, n)| Complex64::new(r as f64, n as f64 / 3.0));
    let mut bytes = Vec::new();
    npy::write(&mut bytes, array.view()).unwrap();
    assert!(String::from_utf8_lossy(&bytes[..64]).contains("c16"));
    assert_eq!(read(&bytes, Reader::complex), Ok(array));
}

#[test]
fn floats_pass_as_integers_only_when_whole() {
    let float = |value: f64| file("<f8", "(1,)", &value.to_le_bytes());
    assert_eq!(read(&float(-3.0), Reader::integers), Ok(array![-3]));
    assert_snapshot!(
        refusal(&float(2.5)),
        @"x.npy: the value 2.5 is not a whole number; round the array with numpy.rint"
    );
    assert_snapshot!(
        refusal(&float(1e300)),
        @"x.npy: the value 1e300 is too large; keep integers below 2^53"
    );
    assert!(refusal(&float(f64::NAN)).contains("NaN is not a whole number"));
    let complex = [1_f32.to_le_bytes(), 2_f32.to_le_bytes()].concat();
    assert!(refusal(&file("<c8", "(1,)", &complex)).contains("1+2i is not a whole number"));
}

#[test]
fn the_wrong_kind_of_file_is_named() {
    assert_snapshot!(
        refusal(b"1,2,3\n"),
        @"x.npy: this is not a .npy file; write one with numpy.save"
    );
    assert_snapshot!(
        refusal(b"PK\x03\x04\x14\0\0\0"),
        @"x.npy: this is a .npz archive; write each array to its own file with numpy.save"
    );
    assert_snapshot!(
        refusal(&file("|u1", "(1, 2)", &[0; 2])),
        @"x.npy: the shape [1, 2] has rank 2; reshape the array to rank 1"
    );
    assert_snapshot!(
        refusal(&file("|O", "(1,)", &[])),
        @"x.npy: the dtype '|O' is not supported; convert it with astype(float) or astype(complex)"
    );
    assert_snapshot!(
        refusal(&file("|u1", "(3,)", &[0; 2])),
        @"x.npy: the file ends after 2 of its 3 elements; copy or save it again"
    );
    assert_snapshot!(
        refusal(&file("|u1", "(3,)", &[0; 4])),
        @"x.npy: more data follows the array; save one array to a file"
    );
    let records = "{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,)}";
    assert_snapshot!(
        refusal(&with_header(records, &[0; 8])),
        @"x.npy: the array holds records; save one field of it, as a plain array"
    );
    let missing = Reader::<Ix1>::open("no-such-file.npy").unwrap_err();
    assert!(missing.to_string().starts_with("no-such-file.npy: "));
}

#[test]
fn absurd_headers_are_refused_on_opening() {
    let open = |bytes: &[u8]| read(bytes, |_: Reader<Ix2>| Ok(())).unwrap_err();
    assert_snapshot!(
        open(&file("<c16", "(1, 134217729)", &[])),
        @"x.npy: the shape [1, 134217729] is past the limit of 134217728 elements; save a smaller array"
    );
    for shape in ["(4294967296, 4294967296)", "(0, 18446744073709551615)"] {
        assert!(open(&file("<c16", shape, &[])).contains("past the limit"));
    }
    assert_snapshot!(
        open(b"\x93NUMPY\x02\x00\xff\xff\xff\xff"),
        @"x.npy: the header is damaged or cut short; write the file again with numpy.save"
    );
    for shape in ["(-1, 2)", "(1e3, 2)", &"(".repeat(5000), &"-".repeat(5000)] {
        assert!(open(&file("<c16", shape, &[])).contains("header is damaged"));
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let bytes = file("<i2", "(4,)", &[0; 8]);
    for length in 0..bytes.len() {
        assert!(refusal(&bytes[..length]).starts_with("x.npy: "));
    }
}

#[test]
fn written_files_equal_those_of_another_writer() {
    fn check<T: npy::Element + ndarray_npy::WritableElement>(value: fn(u8) -> T) {
        for shape in [&[][..], &[0], &[3], &[2, 3], &[2, 1, 4], &[1; 17], &[1; 20]] {
            let mut count = 0..;
            let array = ArrayD::from_shape_simple_fn(shape, || value(count.next().unwrap()));
            let backwards = array.slice_each_axis(|_| Slice::new(0, None, -1));
            for view in [array.view(), array.t(), backwards] {
                let (mut ours, mut theirs) = (Vec::new(), Vec::new());
                npy::write(&mut ours, view.view()).unwrap();
                view.write_npy(&mut theirs).unwrap();
                assert_eq!(ours, theirs, "{} of {shape:?}", T::DESCRIPTOR);
            }
        }
    }
    macro_rules! check_each {
        ($($type:ty)*) => { $(check(|count| count as $type);)* };
    }
    check_each!(u8 u16 u32 u64 i8 i16 i32 i64 f32 f64);
    check(|count| Complex64::new(count.into(), -0.5));
}
