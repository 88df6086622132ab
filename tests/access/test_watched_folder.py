from shelfsight.adapters.watched_folder import WatchedFolder


def test_no_link_in_the_watched_folder_is_followed_and_each_is_reported_once(tmp_path, caplog):
    camera, private = tmp_path / "frames/leeds/cam", tmp_path / "private"
    for folder in (camera, camera / "@eaDir", private):
        folder.mkdir(parents=True)
        (folder / "a.jpg").write_bytes(b"photo")
    (camera / "b.jpg").symlink_to(private / "a.jpg")
    (camera.parent / "cam2").symlink_to(private)
    (tmp_path / "mounted").symlink_to(tmp_path / "frames")

    watched = WatchedFolder(tmp_path / "mounted")

    assert watched.keys("") == watched.keys("") == ["leeds/cam/a.jpg"]
    assert watched.get("leeds/cam/a.jpg").value == b"photo"
    assert watched.get("leeds/cam/b.jpg") is watched.get("leeds/cam2/a.jpg") is None
    assert caplog.text.count("links are not followed") == 2
