from agent_box.core.settings.dotenv import parse_dotenv


def test_a_dotenv_file_is_read_as_written_and_in_silence(capfd, caplog):
    text = "\ufeffexport A = 'b c' # note\r\nnot a setting\nBARE\nB=${HOME}\nC=\"1\n2\"\nD=x#y\nE="
    assert parse_dotenv(text) == {"A": "b c", "B": "${HOME}", "C": "1\n2", "D": "x#y", "E": ""}
    assert (capfd.readouterr().err, caplog.records) == ("", [])
