//! Files of inputs.

use cyclane_accel::data::npy;
use cyclane_designs::mlp;
use ndarray::{Array2, ArrayD, array};

use crate::{assert_says, file};

fn table(text: impl AsRef<[u8]>) -> Result<Array2<f32>, mlp::Error> {
    mlp::read_rows(&file("x.CSV", text).1, 3)
}

#[test]
fn a_table_must_have_the_networks_width_and_finite_numbers() {
    let expected = array![[1.0, -2.5, 300.0], [0.0, 0.5, 6.0]];
    assert_eq!(table(";a;b;c\r\n0;1;-2,5;300\r\n1;0;0,5;6").unwrap(), expected);
    assert_says(table("1,2\n3,4\n"), "its rows have 2 values, but the network takes 3 inputs");
    assert_says(table("1,2,3\n4,,6\n"), "x.CSV: line 2 has \"\" for column 2");
    assert_says(table("1,2,3\n4,nan,6\n"), "input 1 of row 1 is NaN");
    assert_says(table("1,2,1e39\n"), "must be finite in f32");
    assert_says(table("a,b,c\n"), "no row of numbers");
    assert_says(table(",a,b\n0,1,2\n"), "its rows have 2 values");
    assert_says(table(",a,b,c\n0,1,2,\n"), "its rows have 2 values");
    assert_says(table("1\n2\n"), "its rows have 1 values");
    assert_says(table(""), "x.CSV: the file is empty");
}

#[test]
fn arrays_are_rows_of_whatever_follows_the_first_axis() {
    let read = |shape: &[usize], inputs| {
        let mut bytes = Vec::new();
        npy::write(&mut bytes, ArrayD::<u8>::ones(shape).view()).unwrap();
        mlp::read_rows(&file("x.npy", bytes).1, inputs).map(|rows| rows.dim())
    };
    assert_eq!(read(&[5, 2, 3], 6).unwrap(), (5, 6));
    assert_eq!(read(&[6], 6).unwrap(), (1, 6));
    assert_eq!(read(&[6], 1).unwrap(), (6, 1));
    assert_says(read(&[6, 5], 6), "its rows have 5 values, but the network takes 6");
    assert_says(read(&[0, 6], 6), "no row");
}

#[test]
fn a_single_row_may_be_a_line_or_a_column() {
    for form in
        ["0,1,2", "a,b,c\n0,1,2\n", "0.0e+00\n1.0e+00\n2.0e+00\n", ",0\na,0.0\nb,1.0\nc,2.0\n"]
    {
        assert_eq!(table(form).unwrap(), array![[0.0, 1.0, 2.0]], "{form:?}");
    }
    let utf16 = "\u{feff}0\t1\t2".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(table(Vec::from_iter(utf16)).unwrap(), array![[0.0, 1.0, 2.0]]);
}
