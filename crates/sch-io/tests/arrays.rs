//! NumPy's `.npy`.

mod common;

use common::{assert_refused, gzip, opened};
use sch_base::{Context, Matrix, Result};
use sch_io::formats::{Content, Hints, open};
use sch_io::source::Origin;
use sch_io::write::{Labelled, Output, write_matrix};

fn npy(dtype: &str, fortran: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': {shape}}}");
    b"\x93NUMPY\x01\x00\x76\x00"
        .iter()
        .copied()
        .chain(format!("{header:117}\n").bytes())
        .chain(data)
        .collect()
}

#[test]
fn arrays_of_any_type_and_order_are_read() -> Result<()> {
    let (mut written, values) =
        (Vec::new(), Matrix::from_fn(2, 3, |i, j| (3 * i + j) as f64 - 2.0));
    let unnamed = Labelled { corner: "", rows: &[], columns: &[], values: &values, labels: None };
    write_matrix(&mut written, Output::Npy, unnamed, &Context::new()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let halves = [0xc000u16, 0xbc00, 0, 0x3c00, 0x4000, 0x4200];
    for bytes in [
        gzip(&written),
        written,
        npy(">f8", "False", "(2, 3)", (-2..4).flat_map(|k| f64::from(k).to_be_bytes())),
        npy("<f4", "False", "(2, 3)", (-2..4i8).flat_map(|k| f32::from(k).to_le_bytes())),
        npy("<f2", "False", "(2, 3)", halves.into_iter().flat_map(u16::to_le_bytes)),
        npy(">i2", "False", "(2, 3)", (-2..4).flat_map(i16::to_be_bytes)),
        npy("<i8", "False", "(2, 3)", (-2..4).flat_map(i64::to_le_bytes)),
        npy("|i1", "True", "(2, 3)", [254, 1, 255, 2, 0, 3]),
    ] {
        let path = folder.path().join("array.npy");
        std::fs::write(&path, &bytes).unwrap();
        for origin in [Origin::Path(path), Origin::Bytes(bytes)] {
            let Content::Array(array) = open(&origin, Hints::default(), &Context::new())?.content
            else {
                panic!("no array")
            };
            assert_eq!((array.shape, array.values.as_slice()), (vec![2, 3], values.as_slice()));
        }
    }
    Ok(())
}

#[test]
fn half_precision_has_its_published_extremes() -> Result<()> {
    let bits = [0x0001u16, 0x03ff, 0x3555, 0x7bff, 0xfc00].into_iter().flat_map(u16::to_le_bytes);
    let Content::Array(array) = opened(npy("<f2", "False", "(5,)", bits))?.content else {
        panic!("no array")
    };
    let least = 2f64.powi(-24);
    assert_eq!(array.values, [least, 1023.0 * least, 0.333251953125, 65504.0, f64::NEG_INFINITY]);
    Ok(())
}

#[test]
fn the_last_two_axes_are_swapped() -> Result<()> {
    let Content::Array(array) = opened(npy("|u1", "False", "(2, 2, 3)", 0..12))?.content else {
        panic!("no array")
    };
    let array = array.transposed(&Context::new())?;
    assert_eq!(
        (array.shape, array.values),
        (vec![2, 3, 2], [0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11].map(f64::from).to_vec())
    );
    Ok(())
}

#[test]
fn damaged_arrays_are_refused() {
    let mut flipped = gzip(&npy("|u1", "False", "(2, 3)", 0..6));
    let last = flipped.windows(3).rposition(|bytes| bytes == [3, 4, 5]).unwrap();
    flipped[last] ^= 4;
    for (bytes, words) in [
        (flipped, "checksum"),
        (npy("<f8", "False", "(2, 3)", [0; 40]), "cut short"),
        (npy("<f8", "False", "(1000000000, 1000)", []), "memory budget"),
        (npy("<f8", "False", "(99999999999, 99999999999)", []), "header"),
        (npy("<c16", "False", "(1,)", [0; 16]), "astype"),
        (npy("|u1", "False", "(2, 3)", 0..9), "more follows the array"),
        (b"\x93NUMPY".to_vec(), "header"),
    ] {
        assert_refused(opened(bytes), words);
    }
}

#[test]
fn a_large_array_in_fortran_s_order_is_read_by_several_threads() -> Result<()> {
    let [rows, times, channels] = [2_101, 67, 5];
    let position_in_c = |in_fortran: i32| {
        let row = in_fortran % rows;
        let time = in_fortran / rows % times;
        let channel = in_fortran / rows / times;
        (row * times + time) * channels + channel
    };
    let positions = 0..rows * times * channels;
    let data = positions.clone().map(position_in_c).flat_map(i32::to_be_bytes);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, npy(">i4", "True", "(2101, 67, 5)", data)).unwrap();
    let origin = Origin::Path(file.path().to_owned());
    let opened = open(&origin, Hints::default(), &Context::new().with_threads(3))?;
    let Content::Array(array) = opened.content else { panic!("no array") };
    assert!(array.values.into_iter().eq(positions.map(f64::from)));
    Ok(())
}
