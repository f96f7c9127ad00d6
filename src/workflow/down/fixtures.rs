use super::kept::Kept;
use crate::fixtures::{ID, assert_whole, sample, store_with};

#[tokio::test]
async fn the_note_of_kept_volumes() {
    let store = store_with("kept", "entries/kept.json").await;
    let kept = Kept::load(&store).await.unwrap().unwrap();
    assert_whole(&kept, &sample("entries/kept.json"));
    assert_eq!((kept.id.as_str(), kept.binding.name.as_str()), (ID, "demo"));
}
