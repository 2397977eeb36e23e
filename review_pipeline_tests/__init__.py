from review_pipeline_tests.support.isolation import isolate

# Here, so that it comes before every conftest.py and before whatever borrows the stand-ins in support/.
USERS_VARIABLES = isolate()
