//! A damaged file is reported and left as it is. It never opens with other contents.

use std::os::unix::fs::FileExt;
use std::path::Path;
use std::{env, fs};

use super::file::{location, position, refusal};
use super::set;
use crate::{Error, Listing, Store};

const PAGE: usize = 4096;
/// redb's header, with its two commit slots.
const HEADER: usize = 320;

/// The file's bytes as a kill leaves them and as closing does, and what they hold.
async fn written(path: &Path) -> ([Vec<u8>; 2], Listing) {
    let store = Store::open(path).unwrap();
    for count in 0..12 {
        set(&store, &format!("key/{count}"), vec![count; 700]).await;
    }
    set(&store, "last", "precious").await;
    let (killed, listing) = (fs::read(path).unwrap(), store.list("").await.unwrap());
    drop(store);
    ([killed, fs::read(path).unwrap()], listing)
}

#[tokio::test]
async fn a_truncated_or_foreign_file_and_a_damaged_value_are_refused() {
    let (_directory, path) = location();
    for sound in written(&path).await.0 {
        let value = position(&sound, "precious").unwrap();
        let mut flipped = sound.clone();
        flipped[value] ^= 1;
        let mut headless = sound.clone();
        headless[16..HEADER].fill(0xff);
        let text = b"not a database\n".repeat(100);
        let zeros = vec![0; sound.len()];
        let cuts = [0, 1, 100, HEADER, PAGE, 5000, value, value / PAGE * PAGE];
        let cuts = cuts.map(|length| sound[..length].to_vec());
        for damaged in [flipped, headless, text, zeros].into_iter().chain(cuts) {
            fs::write(&path, damaged).unwrap();
            let error = refusal(&path);
            assert!(matches!(error, Error::Damaged { .. }), "{error}");
        }
    }
}

/// `STORE_FLIP_STRIDE=1` tries every byte of every page that is not blank.
#[tokio::test]
async fn a_flipped_bit_is_refused_unless_nothing_depends_on_it() {
    let stride: usize = env::var("STORE_FLIP_STRIDE").map_or(499, |text| text.parse().unwrap());
    let (_directory, path) = location();
    let (files, listing) = written(&path).await;
    let (mut refused, mut harmless) = (0, 0);
    for mut bytes in files {
        let used = Vec::from_iter(bytes.chunks(PAGE).map(|page| page != [0; PAGE]));
        let body = (HEADER..bytes.len()).filter(|offset| used[offset / PAGE]);
        // The flags and the layout come first, and have no checksum.
        let layout = (0..64 * 8).step_by(stride.min(3));
        let slots = (64..HEADER).step_by(stride.min(5));
        let rest = slots.chain(body.step_by(stride));
        let bits = Vec::from_iter(layout.chain(rest.map(|offset| offset * 8 + offset % 8)));
        fs::write(&path, &bytes).unwrap();
        let file = fs::File::options().write(true).open(&path).unwrap();
        for bit in bits {
            let flip = |bytes: &mut [u8]| {
                let offset = bit / 8;
                bytes[offset] ^= 1 << (bit % 8);
                file.write_all_at(&bytes[offset..=offset], offset as u64)
            };
            flip(&mut bytes).unwrap();
            match Store::open(&path) {
                Ok(store) => {
                    assert_eq!(store.list("").await.unwrap(), listing, "bit {bit}");
                    harmless += 1;
                }
                Err(Error::Damaged { .. }) => refused += 1,
                Err(error) => panic!("bit {bit}: {error}"),
            }
            assert!(fs::read(&path).unwrap() == bytes, "bit {bit}");
            flip(&mut bytes).unwrap();
        }
    }
    println!("{refused} refused, {harmless} harmless");
    assert!(refused > 0);
}

#[tokio::test]
async fn an_older_file_is_refused_until_its_loss_is_accepted() {
    let (_directory, path) = location();
    let ([_, backup], listing) = written(&path).await;
    set(&Store::open(&path).unwrap(), "later", "").await;
    fs::write(&path, backup).unwrap();
    let error = refusal(&path).to_string();
    assert!(error.contains("store.db.lock"), "{error}");
    fs::remove_file(path.with_added_extension("lock")).unwrap();
    let store = Store::open(&path).unwrap();
    assert_eq!(store.list("").await.unwrap(), listing);

    set(&store, "later", "").await;
    drop(store);
    fs::remove_file(&path).unwrap();
    for _ in 0..2 {
        assert_eq!(Store::open(&path).unwrap().revision().await.unwrap(), 1);
    }
}
