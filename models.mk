# make readmission-model DIABETES_DATA=FILE fits the built-in readmission model afresh. FILE holds
# rows of the Diabetes 130-US Hospitals data: see docs/models/readmission.md.

DIABETES_CREDIT = Diabetes 130-US Hospitals for Years 1999-2008 (Clore, Cios, DeShazo and Strack), \
	UCI Machine Learning Repository, doi:10.24432/C5230J, CC BY 4.0

.PHONY: readmission-model
readmission-model: $(BUILD)/acuity
	$(if $(DIABETES_DATA),,$(error Name the data, as in make $@ DIABETES_DATA=diabetic_data.csv))
	$(PYTHON) -B tests/bench/diabetes_feed.py "$(DIABETES_DATA)" \
		--labels $(BUILD)/diabetes-outcomes.csv >$(BUILD)/diabetes.hl7
	TZ=UTC $(BUILD)/acuity train readmission --standard-fields --title diabetes-130 \
		--source "$(DIABETES_CREDIT)" --outcomes $(BUILD)/diabetes-outcomes.csv \
		--html $(BUILD)/readmission.html -o conf/models/readmission.yaml $(BUILD)/diabetes.hl7
