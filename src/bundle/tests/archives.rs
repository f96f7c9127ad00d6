//! Bundles that are damaged, foreign or hostile.

use tar::{EntryType, Header};
use tokio::io::AsyncReadExt;

use super::fixtures::*;
use super::registry::{Auth, Registry};
use crate::digest::Digest;
use crate::{Bundle, Error};

type Entries = Vec<(String, Vec<u8>)>;

async fn scene_with_bundle() -> Scene {
    let scene = Scene::new().await;
    scene.create(&scene.everything()).await.unwrap();
    scene
}

/// The bundle written anew, with names that `tar` itself would refuse. `link` becomes a link.
fn rewritten(scene: &Scene, link: Option<EntryType>, edit: impl FnOnce(&mut Entries)) -> Vec<u8> {
    let mut entries = untar(&scene.bundle_bytes());
    edit(&mut entries);
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in entries {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(match link {
            Some(link) if content == b"link" => link,
            _ if name.ends_with('/') => EntryType::Directory,
            _ => EntryType::Regular,
        });
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, &content[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

/// With a bit changed in the last byte of the first place that starts as `content` does.
fn flipped(scene: &Scene, content: &[u8]) -> Vec<u8> {
    let (mut bytes, start) = (scene.bundle_bytes(), &content[..content.len().min(64)]);
    let position = bytes
        .windows(start.len())
        .position(|window| window == start)
        .unwrap();
    bytes[position + start.len() - 1] ^= 1;
    bytes
}

fn open(scene: &Scene, bytes: &[u8]) -> Result<Bundle, Error> {
    Bundle::open(&scene.write("other.tar", bytes))
}

#[track_caller]
fn assert_names(error: &Error, words: &[&str]) {
    assert!(error.is_bad_input(), "{error}");
    assert!(
        words.iter().all(|word| error.to_string().contains(word)),
        "{error}"
    );
}

#[tokio::test]
async fn a_damaged_layer_is_named_and_goes_nowhere() {
    let scene = scene_with_bundle().await;
    let bundle = open(&scene, &flipped(&scene, &scene.shared_layer)).unwrap();
    let layer = Digest::of(&scene.shared_layer);
    let words = [layer.hex(), APP, MULTI];
    assert_names(&bundle.verify(&quiet()).await.unwrap_err(), &words);

    let site = Registry::start(Auth::Open).await;
    assert_names(
        &bundle.push(&site.mirror(""), &quiet()).await.unwrap_err(),
        &words,
    );
    assert!(site.contents().manifests.is_empty());

    let mut content = bundle.images_archive().unwrap().content;
    let error = content.read_to_end(&mut Vec::new()).await.unwrap_err();
    assert_names(&error.downcast().unwrap(), &words);
}

#[tokio::test]
async fn damage_elsewhere_is_named_too() {
    let scene = scene_with_bundle().await;
    let bundle = open(&scene, &flipped(&scene, CHART)).unwrap();
    assert_names(&bundle.chart(&chart_name()).unwrap_err(), &["charts/dns"]);
    let bundle = open(&scene, &flipped(&scene, &noise(3, 3000))).unwrap();
    assert_names(
        &bundle.verify(&quiet()).await.unwrap_err(),
        &["the machine image"],
    );

    for (content, word) in [
        ("v1.34.3", "capo-boot.lock.json does not match"),
        ("ref.name\": \"registry.example/multi", MULTI),
        ("imageLayoutVersion", "oci-layout"),
        ("container.image.v1", "does not match its digest"),
        ("index.json", "broken header"),
    ] {
        assert_names(
            &open(&scene, &flipped(&scene, content.as_bytes())).unwrap_err(),
            &[word],
        );
    }
}

#[tokio::test]
async fn a_file_cut_anywhere_is_refused() {
    let scene = Scene::new().await;
    let contents = crate::Contents {
        images: Default::default(),
        ..scene.everything()
    };
    scene.create(&contents).await.unwrap();
    let bytes = scene.bundle_bytes();
    for length in (0..bytes.len()).step_by(256).chain([bytes.len() - 1]) {
        let word = if length < 512 {
            "not a bundle"
        } else {
            "truncated"
        };
        assert_names(&open(&scene, &bytes[..length]).unwrap_err(), &[word]);
    }
}

#[tokio::test]
async fn only_the_entries_of_the_layout_are_taken_and_each_once() {
    let scene = scene_with_bundle().await;
    open(&scene, &rewritten(&scene, None, |_| ())).unwrap();
    let spare = format!("blobs/sha256/{}", "0".repeat(64));
    for (name, link, word) in [
        ("../escape", None, "no place"),
        ("/etc/escape", None, "no place"),
        ("blobs/sha256/../../../escape", None, "no place"),
        ("other/", None, "no place"),
        ("index.json", None, "twice"),
        (&spare, Some(EntryType::Symlink), "is a link"),
        (&spare, Some(EntryType::Link), "is a link"),
        (&spare, Some(EntryType::Fifo), "no place"),
    ] {
        let bytes = rewritten(&scene, link, |entries| {
            entries.push((name.to_owned(), b"link".into()))
        });
        assert_names(&open(&scene, &bytes).unwrap_err(), &[name, word]);
    }
}

#[tokio::test]
async fn a_missing_short_or_oversized_entry_is_refused() {
    let scene = scene_with_bundle().await;
    let layer = noise(1, 700);
    let refusal =
        |edit: &dyn Fn(&mut Entries)| open(&scene, &rewritten(&scene, None, edit)).unwrap_err();
    let error = refusal(&|entries| entries.retain(|(_, content)| *content != layer));
    assert_names(&error, &[Digest::of(&layer).hex(), APP, "missing"]);
    let error = refusal(&|entries| {
        entries
            .iter_mut()
            .find(|(_, content)| *content == layer)
            .unwrap()
            .1
            .pop();
    });
    assert_names(&error, &[APP, "699 bytes"]);
    let error = refusal(&|entries| entries[0].1.resize(17 << 20, b' '));
    assert_names(&error, &["capo-boot.lock.json", "limit"]);
}

#[tokio::test]
async fn a_newer_or_foreign_file_is_called_so() {
    let scene = scene_with_bundle().await;
    let newer = rewritten(&scene, None, |entries| {
        entries[0].1 = br#"{"version": 2}"#.into();
        entries.push(("novelty".to_owned(), Vec::new()));
    });
    assert!(matches!(open(&scene, &newer), Err(Error::NewerFormat(2))));
    for foreign in [
        rewritten(&scene, None, |entries| drop(entries.remove(0))),
        noise(0, 4096).into(),
    ] {
        assert_names(&open(&scene, &foreign).unwrap_err(), &["not a bundle"]);
    }
    assert_names(
        &Bundle::open(&scene.path("absent")).unwrap_err(),
        &["no such file"],
    );
    assert_names(
        &Bundle::open(scene.folder.path()).unwrap_err(),
        &["not a regular file"],
    );
}
