"""What a table or a figure is made from: the analysis, the names, and the words of captions."""

from runner.analysis.overview import Analysis
from runner.report.captions import Captions
from runner.report.figures.looks import Looks
from runner.report.naming import Names
from runner.results.model import Results


class ReportView:
    def __init__(self, results: Results) -> None:
        self.analysis = Analysis.as_shown(results)
        self.names = Names(self.analysis)
        self.captions = Captions(self.analysis, self.names)
        self.looks = Looks(self.analysis, self.names, self.captions)
        self.results = self.analysis.results
        self.settings, self.options = self.results.settings.report, self.names.options
