"""The tables that the portfolio is learnt from, and ten that take no part. Each has its number of training rows."""

from benchmarks.public_tables import PublicTable

_LOAN_TERMS = "installment grade sub_grade loan_status balance paid_total paid_principal paid_interest paid_late_fees"
_PATIENT = "subject_id fake_first_name fake_last_name"


def _keel(name: str, metric: str = "log_loss") -> PublicTable:
    return PublicTable(f"keel/{name}", "y", metric)


SMALL = {
    _keel("sonar", "roc_auc"): 130,
    _keel("ionosphere", "roc_auc"): 160,
    _keel("wdbc"): 150,
    _keel("vehicle"): 400,
    _keel("texture"): 220,
    _keel("bands", "roc_auc"): 220,
    _keel("australian", "roc_auc"): 300,
    PublicTable("ISLR/Caravan", "Purchase", "roc_auc"): 700,
    PublicTable("ISLR/College", "Outstate", "rmse"): 300,
    PublicTable("mosaicData/HELPfull", "MCS", "rmse", "ID"): 200,
    PublicTable("mosaicData/SaratogaHouses", "price", "rmse"): 500,
    PublicTable("medicaldata/opt", "V5.PD.avg", "rmse", "PID"): 200,
    PublicTable("openintro/hfi", "pf_ss_homicide", "rmse", "ISO_code countries pf_ss"): 250,
    PublicTable("openintro/epa2021", "comb_mpg", "rmse", "city_mpg hwy_mpg guzzler carline"): 500,
    PublicTable("psych/bfi", "gender", "roc_auc"): 300,
    PublicTable("wooldridge/loanapp", "approve", "roc_auc", "action reject"): 600,
    PublicTable("Ecdat/Car", "college", "roc_auc"): 250,
}
MEDIUM = {
    _keel("spambase", "roc_auc"): 2_500,
    _keel("ring", "roc_auc"): 4_000,
    _keel("penbased"): 2_000,
    _keel("banana", "roc_auc"): 3_000,
    _keel("chess"): 2_000,
    _keel("optdigits"): 3_000,
    PublicTable("AER/CPS1988", "wage", "rmse"): 10_000,
    PublicTable("AER/NMES1988", "visits", "rmse"): 2_500,
    PublicTable("causaldata/abortion", "lnr", "rmse", "fip"): 3_000,
    PublicTable("DAAG/dengue", "NoYes", "roc_auc"): 1_200,
    PublicTable("DAAG/nassCDS", "dead", "roc_auc", "caseid injSeverity"): 12_000,
    PublicTable("Ecdat/BudgetFood", "wfood", "rmse"): 12_000,
    PublicTable("Ecdat/Computers", "price", "rmse"): 3_000,
    PublicTable("Ecdat/HI", "whi", "log_loss", "wght"): 8_000,
    PublicTable("Ecdat/Tuna", "Tuna.choice", "log_loss", "Tuna.id"): 4_000,
    PublicTable("mlmRev/star", "math", "rmse", "id birthq"): 8_000,
    PublicTable("openintro/email", "spam", "roc_auc"): 2_200,
    PublicTable("openintro/loans_full_schema", "interest_rate", "rmse", f"emp_title {_LOAN_TERMS}"): 4_000,
    PublicTable("openintro/yrbss", "gender", "roc_auc"): 6_000,
    PublicTable("plyr/baseball", "rbi", "rmse", "id"): 8_000,
    PublicTable("ratdat/surveys", "weight", "rmse", "record_id"): 12_000,
    PublicTable("sandwich/InstInnovation", "tobinq", "rmse", "value"): 3_000,
    PublicTable("Stat2Data/Kershaw", "Swing", "roc_auc", "Outcome Class Result Time"): 2_000,
    PublicTable("stevedata/gss_abortion", "partyid", "log_loss", "id pid"): 2_000,
    PublicTable("causaldata/close_elections_lmb", "score", "rmse", "id"): 8_000,
    PublicTable("causaldata/scorecard", "earnings_med", "rmse", "unitid inst_name"): 10_000,
    PublicTable("Ecdat/DoctorContacts", "mdu", "rmse"): 10_000,
    PublicTable("Ecdat/VietNamI", "insurance", "roc_auc"): 12_000,
    PublicTable("medicaldata/covid_testing", "drive_thru_ind", "log_loss", _PATIENT): 8_000,
    PublicTable("stevedata/TV16", "votetrump", "roc_auc", "uid"): 12_000,
    PublicTable("wooldridge/countymurders", "rpcpersinc", "rmse", "countyid countyfips"): 12_000,
}
IN_GROUPS = {
    PublicTable("nlme/Remifentanil", "conc", "rmse", "Subject", group="ID"): 800,
    PublicTable("survival/pbcseq", "stage", "log_loss", "futime status", group="id"): 400,
    PublicTable("mlmRev/bdf", "langPOST", "rmse", "pupilNR classNR", group="schoolNR"): 600,
    PublicTable("Ecdat/Cigar", "sales", "rmse", group="state"): 720,
    PublicTable("Ecdat/Males", "wage", "rmse", group="nr"): 320,
    PublicTable("plm/Crime", "polpc", "rmse", "lpolpc", group="county"): 280,
    PublicTable("wooldridge/driving", "unem", "rmse", group="state"): 600,
    PublicTable("geepack/muscatine", "numobese", "roc_auc", "obese", group="id"): 600,
}
IN_TIME_ORDER = {
    PublicTable("ggplot2/txhousing", "median", "rmse", "volume", time="date"): 3_000,
    PublicTable("Ecdat/Computers", "price", "rmse", time="trend"): 3_000,
    PublicTable("mosaicData/Weather", "avg_humidity", "rmse", "high_humidity low_humidity", time="date"): 2_000,
    PublicTable("openintro/mlb_teams", "home_attendance", "rmse", "team_name ball_park", time="year"): 1_500,
    PublicTable(
        "Stat2Data/GrinnellHouses", "SalePrice", "rmse", "Address CostPerSqFt OrigPrice ListPrice SPLPPct", time="Date"
    ): 800,
    PublicTable("ratdat/surveys", "hindfoot_length", "rmse", "record_id", time="year"): 3_000,
    PublicTable("mosaicData/Births", "births", "rmse", time="date"): 3_000,
}
TUNED_ON = SMALL | MEDIUM | IN_GROUPS | IN_TIME_ORDER

UNSEEN = {
    _keel("letter"): 5_000,
    _keel("marketing"): 4_000,
    PublicTable("AER/Fertility2", "morekids", "roc_auc"): 20_000,
    PublicTable("COUNT/rwm5yr", "docvis", "rmse", "id"): 12_000,
    PublicTable("mediation/student", "score", "rmse"): 6_000,
    PublicTable("openintro/birds", "time_of_day", "log_loss", "date remarks"): 10_000,
    PublicTable("stevedata/gss_wages", "realrinc", "rmse"): 25_000,
    PublicTable("survival/flchain", "death", "roc_auc", "futime chapter"): 4_000,
    PublicTable("wooldridge/happiness", "vhappy", "roc_auc", "happy"): 10_000,
    PublicTable("wooldridge/school93_98", "math4", "rmse", "schid"): 6_000,
}
