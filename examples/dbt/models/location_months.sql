with

places as (

    select * from {{ source('review_pipeline', 'places') }}

),

-- A business has one listing on each site. Removed places keep their rows, so they are left out here.
listings as (

    select place_id, business_id, place_name, site, is_competitor
    from places
    where
        not is_removed
        and business_id not in (select place_id from places where is_removed)

),

locations as (

    select
        business_id as location_id,
        coalesce(min(case when place_id = business_id then place_name end), min(place_name)) as location_name
    from listings
    where not is_competitor
    group by 1

),

-- A competitor that names no location competes with every one.
rivalries as (

    select locations.location_id, listings.business_id as competitor_id
    from listings
    left join {{ source('review_pipeline', 'place_competitors') }} as pairs on pairs.place_id = listings.place_id
    inner join locations on locations.location_id = coalesce(pairs.competitor_of, locations.location_id)
    where listings.is_competitor and listings.site = 'google'

),

-- reviews_local has each review once. Sentiment has every version, so it is joined on the version.
reviews as (

    select
        listings.business_id,
        cast(date_trunc('month', latest.reviewed_at_local) as date) as month,
        listings.site = 'google' as is_google,
        latest.review_rating,
        latest.owner_answer is not null as is_replied,
        sentiment.label
    from {{ source('review_pipeline', 'reviews_local') }} as latest
    inner join listings on listings.place_id = latest.place_id
    left join {{ source('review_pipeline', 'review_sentiment') }} as sentiment
        on sentiment.place_id = latest.place_id and sentiment.version_id = latest.version_id
    where latest.status <> 'removed'

),

business_months as (

    select
        business_id,
        month,
        count(case when is_google then 1 end) as review_count,
        avg(case when is_google then review_rating end) as average_rating,
        count(case when is_google and label = 'negative' then 1 end) as negative_count,
        count(case when is_google and is_replied then 1 end) as replied_count,
        count(case when not is_google then 1 end) as other_site_review_count
    from reviews
    group by 1, 2

),

competitor_months as (

    select
        rivalries.location_id,
        reviews.month,
        count(*) as review_count,
        avg(reviews.review_rating) as average_rating
    from rivalries
    inner join reviews on reviews.business_id = rivalries.competitor_id
    where reviews.is_google
    group by 1, 2

)

select
    locations.location_id,
    locations.location_name,
    ours.month,
    ours.review_count,
    ours.average_rating,
    ours.negative_count,
    ours.replied_count,
    ours.other_site_review_count,
    coalesce(theirs.review_count, 0) as competitor_review_count,
    theirs.average_rating as competitor_average_rating,
    ours.average_rating - theirs.average_rating as rating_lead
from locations
inner join business_months as ours on ours.business_id = locations.location_id
left join competitor_months as theirs on theirs.location_id = locations.location_id and theirs.month = ours.month
