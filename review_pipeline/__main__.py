from review_pipeline.cli.main import main

main(prog_name="review-pipeline")
