models:
  - name: location_months
    description: >
      One row per location of the chain and month in which it was reviewed, beside its own competitors.
      A review counts once, in its latest version, and not at all once it is removed.
    data_tests:
      - unique:
          name: location_months_key_unique
          arguments:
            column_name: "(location_id || '|' || month)"
    columns:
      - name: location_id
        description: The place_id of the location's main listing. Join place_groups on it for regions.
        data_tests:
          - not_null
      - name: location_name
        description: Its name.
      - name: month
        description: The first day of the month in which the reviews were posted or last edited, on the place's clock.
        data_tests:
          - not_null
      - name: review_count
        description: Its reviews on Google.
      - name: average_rating
        description: Their average stars; null without any.
      - name: negative_count
        description: Those whose text is negative. A text that has not been scored does not count.
      - name: replied_count
        description: Those that have a reply by now.
      - name: other_site_review_count
        description: Its reviews on Yelp, Tripadvisor and other sites, which no other column counts.
      - name: competitor_review_count
        description: Its competitors' reviews on Google.
      - name: competitor_average_rating
        description: Their average stars, each review counting alike; null without any.
      - name: rating_lead
        description: Stars by which the location is ahead of its competitors; negative if it is behind.

# The inputs are SQL because dbt cannot look up the columns of a source that is a Parquet file.
unit_tests:
  - name: only_what_is_shown_of_our_own_locations_counts
    description: >
      North has an edited review, a missing one, a removed one and one on Yelp. Rival competes with North alone, and
      Giant with both. Closed was removed from the settings.
    model: location_months
    given:
      - input: source('review_pipeline', 'places')
        format: sql
        rows: |
          select * from (values
            ('north', 'north', 'North', 'google', false, false),
            ('yelp~north', 'north', 'A name on Yelp', 'yelp', false, false),
            ('south', 'south', 'South', 'google', false, false),
            ('closed', 'closed', 'Closed', 'google', false, true),
            ('yelp~closed', 'closed', 'Closed', 'yelp', false, false),
            ('rival', 'rival', 'Rival', 'google', true, false),
            ('yelp~rival', 'rival', 'Rival', 'yelp', true, false),
            ('giant', 'giant', 'Giant', 'google', true, false)
          ) as given (place_id, business_id, place_name, site, is_competitor, is_removed)
      - input: source('review_pipeline', 'place_competitors')
        format: sql
        rows: select 'rival' as place_id, 'north' as competitor_of
      - input: source('review_pipeline', 'reviews_local')
        format: sql
        rows: |
          select *, cast('2026-03-31 23:00:00' as timestamp) as reviewed_at_local from (values
            ('north', 'edited', 'after', 5, 'live', 'Thank you'),
            ('north', 'missing', 'a', 2, 'missing', null),
            ('north', 'removed', 'b', 1, 'removed', null),
            ('yelp~north', 'on yelp', 'c', 1, 'live', 'Sorry'),
            ('south', 'plain', 'd', 4, 'live', null),
            ('closed', 'plain', 'e', 1, 'live', null),
            ('yelp~closed', 'on yelp', 'f', 1, 'live', null),
            ('rival', 'plain', 'g', 5, 'live', null),
            ('rival', 'removed', 'h', 1, 'removed', null),
            ('yelp~rival', 'on yelp', 'i', 1, 'live', null),
            ('giant', 'plain', 'j', 3, 'live', null)
          ) as given (place_id, review_id, version_id, review_rating, status, owner_answer)
      - input: source('review_pipeline', 'review_sentiment')
        format: sql
        rows: |
          select * from (values
            ('north', 'edited', 'before', 'negative'),
            ('north', 'edited', 'after', 'positive'),
            ('north', 'missing', 'a', 'negative'),
            ('north', 'removed', 'b', 'negative'),
            ('yelp~north', 'on yelp', 'c', 'negative')
          ) as given (place_id, review_id, version_id, label)
    expect:
      format: csv
      rows: |
        location_name,month,review_count,average_rating,negative_count,replied_count,other_site_review_count,competitor_review_count,rating_lead
        North,2026-03-01,2,3.5,1,1,1,2,-0.5
        South,2026-03-01,1,4,0,0,0,1,1
