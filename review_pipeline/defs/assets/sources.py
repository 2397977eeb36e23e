"""What comes from outside the graph."""

import dagster as dg

from review_pipeline.defs.layout import Layout


def source_assets(layout: Layout) -> list[dg.AssetSpec]:
    home = layout.home
    return [
        dg.AssetSpec(
            layout.key(name),
            description=description,
            kinds={kind},
            metadata={"path": dg.MetadataValue.path(path)} if path else None,
        )
        for name, kind, path, description in (
            ("outscraper", "api", None, "Google's reviews as they are today, paid for by the review."),
            ("imported_files", "file", None, "Exports and other files, archived by `review-pipeline import`."),
            ("user_actions", "file", None, "What people did, such as dismissing a review or opening a case."),
            ("place_list", "toml", home.settings_file, "The tracked places, with your names for them."),
            ("keyword_list", "csv", home.keywords_file, "The keywords to look for."),
            ("aspect_list", "csv", home.aspects_file, "The topics that opinions are sorted into."),
            ("people_list", "csv", home.people_file, "Your corrections to the people that reviews name."),
        )
    ]
